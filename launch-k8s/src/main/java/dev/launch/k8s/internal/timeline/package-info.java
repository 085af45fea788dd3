/** Joins a workload to its pods and Events, for its milestones. Not API. */
@NullMarked
package dev.launch.k8s.internal.timeline;

import org.jspecify.annotations.NullMarked;
