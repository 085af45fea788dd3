/** Writes a trial's parameters as arguments, JSON and shell words. */
@NullMarked
package dev.launch.internal.macros;

import org.jspecify.annotations.NullMarked;
