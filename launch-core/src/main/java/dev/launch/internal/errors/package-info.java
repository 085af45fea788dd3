/** Checks of arguments, and the exceptions that many places throw. */
@NullMarked
package dev.launch.internal.errors;

import org.jspecify.annotations.NullMarked;
