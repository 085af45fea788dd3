/** The stores that keep a queue's items. */
@NullMarked
package dev.launch.internal.queue;

import org.jspecify.annotations.NullMarked;
