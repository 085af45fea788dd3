/** Requests to the API server. */
@NullMarked
package dev.launch.k8s.internal.api;

import org.jspecify.annotations.NullMarked;
