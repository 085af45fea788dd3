/** Reads an output folder on a claim, through a short-lived pod. Not API. */
@NullMarked
package dev.launch.k8s.internal.files;

import org.jspecify.annotations.NullMarked;
