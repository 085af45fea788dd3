/** From {@link dev.launch.Code} to an image in a registry. */
@NullMarked
package dev.launch.image;

import org.jspecify.annotations.NullMarked;
