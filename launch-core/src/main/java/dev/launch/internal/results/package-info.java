/** The results of a sweep, as a page and as CSV. */
@NullMarked
package dev.launch.internal.results;

import org.jspecify.annotations.NullMarked;
