/** How the queue is stored. Not API. */
@NullMarked
package dev.launch.agent.internal;

import org.jspecify.annotations.NullMarked;
