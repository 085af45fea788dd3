/** Kinds of workload, and the tables that map their statuses to ours. */
@NullMarked
package dev.launch.k8s.status;

import org.jspecify.annotations.NullMarked;
