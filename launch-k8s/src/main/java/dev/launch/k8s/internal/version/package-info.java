/** The check that our two jars are of one release. */
@NullMarked
package dev.launch.k8s.internal.version;

import org.jspecify.annotations.NullMarked;
