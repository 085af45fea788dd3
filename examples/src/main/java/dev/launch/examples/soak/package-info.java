/** Real runs with known endings, under random faults. */
@NullMarked
package dev.launch.examples.soak;

import org.jspecify.annotations.NullMarked;
