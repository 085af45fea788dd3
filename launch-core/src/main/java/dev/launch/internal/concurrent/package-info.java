/** Threads, timers, back-off and durations. */
@NullMarked
package dev.launch.internal.concurrent;

import org.jspecify.annotations.NullMarked;
