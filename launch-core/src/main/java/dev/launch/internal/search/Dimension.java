package dev.launch.internal.search;

import java.util.function.DoubleUnaryOperator;

/**
 * One axis of the unit cube.
 *
 * @param ordered whether neighbouring coordinates are alike. If not, they are only equal or unequal
 * @param snap gives the coordinate that stands for all those of the same value
 */
public record Dimension(boolean ordered, DoubleUnaryOperator snap) {}
