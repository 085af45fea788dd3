/** The run engine: a run's status, waiting for its end, and listeners. */
@NullMarked
package dev.launch.internal.run;

import org.jspecify.annotations.NullMarked;
