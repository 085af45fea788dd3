/** Kubeconfigs and credentials. */
@NullMarked
package dev.launch.k8s.internal.auth;

import org.jspecify.annotations.NullMarked;
