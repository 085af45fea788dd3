/** The loop behind every watch. */
@NullMarked
package dev.launch.k8s.internal.watch;

import org.jspecify.annotations.NullMarked;
