package dev.launch.k8s.internal.rules;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Something that holds from a certain time on, unless the evidence changes first. */
record Due<T>(long at, T value) {
  /** Returns the first in the list whose time has come, or null. */
  static <T> @Nullable T first(List<Due<T>> all, long now) {
    for (Due<T> due : all) {
      if (due.at <= now) {
        return due.value;
      }
    }
    return null;
  }

  /** Returns the earliest of their times that is yet to come, or 0. */
  static long next(long now, List<? extends List<? extends Due<?>>> lists) {
    long next = 0;
    for (List<? extends Due<?>> list : lists) {
      for (Due<?> due : list) {
        next = due.at > now && (next == 0 || due.at < next) ? due.at : next;
      }
    }
    return next;
  }
}
