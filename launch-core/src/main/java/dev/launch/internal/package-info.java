/** Not API, like all packages below it. */
@NullMarked
package dev.launch.internal;

import org.jspecify.annotations.NullMarked;
