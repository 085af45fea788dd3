/** Finds the reports in a program's output, and gathers them into curves. No I/O. */
@NullMarked
package dev.launch.internal.metrics;

import org.jspecify.annotations.NullMarked;
