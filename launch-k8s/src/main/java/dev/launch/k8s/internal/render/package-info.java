/** From a spec to the objects that are sent, with no I/O. Not API. */
@NullMarked
package dev.launch.k8s.internal.render;

import org.jspecify.annotations.NullMarked;
