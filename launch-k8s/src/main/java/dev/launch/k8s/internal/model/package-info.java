/** The small records that are kept of the API server's objects, and their readers. */
@NullMarked
package dev.launch.k8s.internal.model;

import org.jspecify.annotations.NullMarked;
