/** Many runs over a search space, through the agent's queue. */
@NullMarked
package dev.launch.sweep;

import org.jspecify.annotations.NullMarked;
