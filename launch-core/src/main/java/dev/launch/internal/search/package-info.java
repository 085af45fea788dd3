/**
 * The mathematics of Bayesian search, on points of the unit cube. It uses {@link StrictMath}, so
 * that every JVM chooses the same point.
 */
@NullMarked
package dev.launch.internal.search;

import org.jspecify.annotations.NullMarked;
