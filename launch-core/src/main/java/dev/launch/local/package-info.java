/** Runners for a process and for a container on this machine. */
@NullMarked
package dev.launch.local;

import org.jspecify.annotations.NullMarked;
