/** Submit a run with a {@link dev.launch.Runner}, and learn how it is doing and why. */
@NullMarked
package dev.launch;

import org.jspecify.annotations.NullMarked;
