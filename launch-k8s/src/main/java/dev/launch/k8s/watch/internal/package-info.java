/** Helpers for our own watches. Not API. */
@NullMarked
package dev.launch.k8s.watch.internal;

import org.jspecify.annotations.NullMarked;
