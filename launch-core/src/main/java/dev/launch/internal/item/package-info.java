/**
 * An immutable item of a queue, its events, and the rules of its life. No I/O and no clock. Not
 * API.
 */
@NullMarked
package dev.launch.internal.item;

import org.jspecify.annotations.NullMarked;
