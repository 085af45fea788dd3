/** A runner that a unit test scripts. */
@NullMarked
package dev.launch.testing;

import org.jspecify.annotations.NullMarked;
