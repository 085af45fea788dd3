/** Argument checks, exceptions, threads and time. */
@NullMarked
package dev.launch.internal.util;

import org.jspecify.annotations.NullMarked;
