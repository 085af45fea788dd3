package dev.launch.internal.concurrent;

import java.util.concurrent.ThreadLocalRandom;

/** Delays that double up to a cap, with jitter so that many clients do not return together. */
public record Backoff(long firstMillis, long capMillis) {
  /** Returns between half of and the whole delay that follows this many failures, from 1. */
  public long millis(int failures) {
    long whole =
        (long) Math.min((double) capMillis, firstMillis * Math.pow(2, Math.max(0, failures - 1)));
    return whole - ThreadLocalRandom.current().nextLong(whole / 2 + 1);
  }
}
