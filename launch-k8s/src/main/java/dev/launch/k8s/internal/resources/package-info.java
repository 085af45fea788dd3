/** The resources that pods and workloads ask for. */
@NullMarked
package dev.launch.k8s.internal.resources;

import org.jspecify.annotations.NullMarked;
