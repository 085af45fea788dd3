/** Digests of cluster objects, and the pure rules that give a verdict from them. Not API. */
@NullMarked
package dev.launch.k8s.status.internal;

import org.jspecify.annotations.NullMarked;
