/** Charts as SVG, for pages that need no script. */
@NullMarked
package dev.launch.internal.chart;

import org.jspecify.annotations.NullMarked;
