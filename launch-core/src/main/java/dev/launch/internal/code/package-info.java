/** Reading code from a folder or a git repository, and writing it out again. */
@NullMarked
package dev.launch.internal.code;

import org.jspecify.annotations.NullMarked;
