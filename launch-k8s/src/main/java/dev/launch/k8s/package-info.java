/** The Kubernetes runner, its policies, and builders of workloads. */
@NullMarked
package dev.launch.k8s;

import org.jspecify.annotations.NullMarked;
