/**
 * Runners, runs and their values. Start at {@link dev.launch.Runner}.
 *
 * <p>In this package and all below it, no argument or result is null unless it is marked
 * {@code @Nullable}. An argument that can never be right throws {@link
 * java.lang.IllegalArgumentException}, and a call that fails throws {@link
 * dev.launch.LaunchException}. A method does not block unless it or its type says so. Packages
 * named {@code internal} are not API.
 */
@NullMarked
package dev.launch;

import org.jspecify.annotations.NullMarked;
