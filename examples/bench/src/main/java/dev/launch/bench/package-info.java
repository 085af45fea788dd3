/** The benchmarks. Each reader is measured in a JVM of its own. */
@NullMarked
package dev.launch.bench;

import org.jspecify.annotations.NullMarked;
