/** Items in and out of a store, with no rules. Not API. */
@NullMarked
package dev.launch.internal.store;

import org.jspecify.annotations.NullMarked;
