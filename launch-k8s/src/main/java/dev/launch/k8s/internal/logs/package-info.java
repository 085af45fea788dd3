/** Reads the logs of a run's containers whole, through cut streams. Not API. */
@NullMarked
package dev.launch.k8s.internal.logs;

import org.jspecify.annotations.NullMarked;
