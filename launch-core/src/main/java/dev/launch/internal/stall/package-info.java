/** When silence counts as a stall. */
@NullMarked
package dev.launch.internal.stall;

import org.jspecify.annotations.NullMarked;
