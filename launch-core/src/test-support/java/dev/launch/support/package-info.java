/** Helpers that the tests of several modules and the benchmarks share. */
@NullMarked
package dev.launch.support;

import org.jspecify.annotations.NullMarked;
