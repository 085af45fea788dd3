/** Creates a run's objects exactly once, and finds runs again. Not API. */
@NullMarked
package dev.launch.k8s.internal.submit;

import org.jspecify.annotations.NullMarked;
