/** A queue of specs, and an agent that runs them and submits preempted ones again. */
@NullMarked
package dev.launch.agent;

import org.jspecify.annotations.NullMarked;
