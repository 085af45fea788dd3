/** Copies runs' logs and metrics to where they outlive their pods. */
@NullMarked
package dev.launch.internal.collect;

import org.jspecify.annotations.NullMarked;
