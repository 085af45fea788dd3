package dev.launch.k8s.internal.rules;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/**
 * A run's pods in the order in which they were first seen. A change costs the same however many
 * there are. Not thread-safe.
 */
final class PodHistories extends AbstractList<PodHistory> implements RandomAccess {
  private static final int GONE_PODS_KEPT = 256;

  /** Up to so many pods, a search takes less than an index would. */
  private static final int SEARCHED = 16;

  private PodHistory[] pods = {};
  private int size;
  private @Nullable Map<String, Integer> indexByUid;
  private int gone;
  private int mostAtOnce;
  private int staying;

  @Override
  public PodHistory get(int index) {
    return pods[Objects.checkIndex(index, size)];
  }

  @Override
  public int size() {
    return size;
  }

  @Nullable PodHistory find(String uid) {
    int index = indexOfUid(uid);
    return index < 0 ? null : pods[index];
  }

  private int indexOfUid(String uid) {
    if (size <= SEARCHED) {
      for (int i = 0; i < size; i++) {
        if (pods[i].pod().uid().equals(uid)) {
          return i;
        }
      }
      return -1;
    }
    if (indexByUid == null) {
      indexByUid = new HashMap<>();
      for (int i = 0; i < size; i++) {
        indexByUid.put(pods[i].pod().uid(), i);
      }
    }
    return indexByUid.getOrDefault(uid, -1);
  }

  /** Adds a pod, or replaces its earlier history. */
  void put(PodHistory history) {
    int index = indexOfUid(history.pod().uid());
    if (index >= 0) {
      count(pods[index], -1);
    } else {
      pods = size < pods.length ? pods : Arrays.copyOf(pods, Math.max(1, 2 * size));
      index = size++;
      if (indexByUid != null) {
        indexByUid.put(history.pod().uid(), index);
      }
    }
    pods[index] = history;
    count(history, 1);
    mostAtOnce = Math.max(mostAtOnce, size - gone);
  }

  private void count(PodHistory history, int change) {
    gone += history.gone() ? change : 0;
    staying += isStaying(history) ? change : 0;
  }

  private static boolean isStaying(PodHistory history) {
    return history.isLive() && history.deletedAt() == 0;
  }

  boolean hasObjects() {
    return gone < size;
  }

  /** Returns whether any other pod is live, and not being deleted. */
  boolean othersStay(PodHistory history) {
    return staying > (isStaying(history) ? 1 : 0);
  }

  /**
   * Forgets the oldest of the deleted pods, and returns them. It keeps as many as ever ran
   * together, and more, since a controller deletes them all when one has failed. It forgets many at
   * once, since that moves all the others.
   */
  List<PodHistory> forgetDeleted() {
    int keep = GONE_PODS_KEPT + mostAtOnce;
    if (gone <= keep + size / 8) {
      return List.of();
    }
    List<PodHistory> forgotten = new ArrayList<>();
    List<PodHistory> kept = new ArrayList<>();
    forEach(
        history ->
            (history.gone() && gone - forgotten.size() > keep ? forgotten : kept).add(history));
    pods = kept.toArray(PodHistory[]::new);
    size = pods.length;
    gone = keep;
    indexByUid = null;
    return forgotten;
  }

  PodHistories copy() {
    PodHistories copy = new PodHistories();
    copy.pods = Arrays.copyOf(pods, size);
    copy.size = size;
    copy.gone = gone;
    copy.mostAtOnce = mostAtOnce;
    copy.staying = staying;
    return copy;
  }
}
