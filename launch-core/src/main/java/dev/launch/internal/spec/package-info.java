/** What the settings of a spec mean, for every runner. */
@NullMarked
package dev.launch.internal.spec;

import org.jspecify.annotations.NullMarked;
