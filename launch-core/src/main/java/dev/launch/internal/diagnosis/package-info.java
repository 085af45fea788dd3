/** Reads from the logs of a failed run which pod is at fault, and why. It does no I/O. */
@NullMarked
package dev.launch.internal.diagnosis;

import org.jspecify.annotations.NullMarked;
