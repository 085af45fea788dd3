/** Splitting, streaming, cutting and masking log lines. */
@NullMarked
package dev.launch.internal.logs;

import org.jspecify.annotations.NullMarked;
