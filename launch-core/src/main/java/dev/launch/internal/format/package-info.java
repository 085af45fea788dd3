/** The forms in which values are stored, and in which users write them. */
@NullMarked
package dev.launch.internal.format;

import org.jspecify.annotations.NullMarked;
