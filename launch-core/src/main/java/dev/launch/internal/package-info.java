/** What our runners share. Not API: it may change in any release. */
@NullMarked
package dev.launch.internal;

import org.jspecify.annotations.NullMarked;
