/** A watch of any resource that outlives breaks, restarts and expired versions. */
@NullMarked
package dev.launch.k8s.watch;

import org.jspecify.annotations.NullMarked;
