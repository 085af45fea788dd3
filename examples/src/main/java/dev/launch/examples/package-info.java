/** Small programs on the public API, behind {@code examples/run.sh}. */
@NullMarked
package dev.launch.examples;

import org.jspecify.annotations.NullMarked;
