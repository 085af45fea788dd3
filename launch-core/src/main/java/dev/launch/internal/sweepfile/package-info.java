/** Reads the sweep files of W&amp;B. */
@NullMarked
package dev.launch.internal.sweepfile;

import org.jspecify.annotations.NullMarked;
