/**
 * What you need to write a {@link dev.launch.Runner} of your own, or to wrap one. Start at {@link
 * dev.launch.spi.RunBackend}.
 */
@NullMarked
package dev.launch.spi;

import org.jspecify.annotations.NullMarked;
