/** Paths and programs of this machine. */
@NullMarked
package dev.launch.internal.os;

import org.jspecify.annotations.NullMarked;
