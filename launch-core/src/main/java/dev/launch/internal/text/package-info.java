/** Hashes, YAML, placeholders, and quoting for a shell. */
@NullMarked
package dev.launch.internal.text;

import org.jspecify.annotations.NullMarked;
