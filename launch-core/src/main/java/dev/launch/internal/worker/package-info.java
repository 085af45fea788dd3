/**
 * An agent's threads, which claim items, keep their leases, and carry out their effects. Not API.
 */
@NullMarked
package dev.launch.internal.worker;

import org.jspecify.annotations.NullMarked;
