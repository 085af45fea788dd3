package dev.launch.internal.item;

/**
 * One claim of an item. A write under an earlier one is refused.
 *
 * @param generation how many items had this id before, and were deleted
 * @param number rises with each claim; 0 until the first
 */
public record Lease(String id, int generation, long number) {}
