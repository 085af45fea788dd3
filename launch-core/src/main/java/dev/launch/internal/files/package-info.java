/** Output folders: where they lie, and listing and downloading them from any runner. Not API. */
@NullMarked
package dev.launch.internal.files;

import org.jspecify.annotations.NullMarked;
