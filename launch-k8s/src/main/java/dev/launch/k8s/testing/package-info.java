/** A real cluster for tests, and ways to make it and the network fail. */
@NullMarked
package dev.launch.k8s.testing;

import org.jspecify.annotations.NullMarked;
