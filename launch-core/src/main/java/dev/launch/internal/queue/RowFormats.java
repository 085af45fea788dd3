package dev.launch.internal.queue;

import static java.util.Objects.requireNonNull;

import dev.launch.RunSpec;
import java.util.Map;
import java.util.Set;

/**
 * The format of an item's row, which tells agents of earlier releases to leave it alone. A row gets
 * the lowest format that covers what it uses, so that they can go on with all other rows.
 */
final class RowFormats {
  /** The newest that this release understands. */
  static final int NEWEST = 6;

  /**
   * The format of a row whose id was used before, so that its runs need other ids than release
   * 0.1.0 would give them.
   */
  static final int REUSED_ID = 2;

  /** The format of a row that names several runners, or whose spec a retry policy has changed. */
  private static final int CHOICES = 5;

  /** The settings of release 0.1.0. */
  private static final Set<String> OF_FORMAT_1 =
      Set.of(
          "id",
          "name",
          "manifest",
          "variable",
          "mainContainer",
          "image",
          "command",
          "args",
          "workingDirectory",
          "env",
          "envFromSecret",
          "secretEnv",
          "resource",
          "sharedMemory",
          "mountClaim",
          "namespace",
          "label",
          "annotation",
          "nodeSelector",
          "toleration",
          "serviceAccount",
          "priorityClass",
          "kueueQueue",
          "pullSecret",
          "registryCredentials",
          "terminationGracePeriod",
          "startTimeout",
          "timeLimit",
          "cleanUp");

  /** Each later setting, with a format that no release without it understands. */
  private static final Map<String, Integer> LATER_SETTINGS =
      Map.ofEntries(
          Map.entry("code", 3),
          Map.entry("file", 3),
          Map.entry("nodes", 4),
          Map.entry("processesPerNode", 4),
          Map.entry("avoidNode", 4),
          Map.entry("runIdEnv", 4),
          Map.entry("stallTimeout", 4),
          Map.entry("firstOutputTimeout", 4),
          Map.entry("progressPattern", 4),
          Map.entry("metricPattern", 4),
          Map.entry("errorPattern", 4),
          Map.entry("outputFolder", 6),
          Map.entry("inputFolder", 6));

  private RowFormats() {}

  /** Returns the format that a row needs, whatever its spec. */
  static int ofChoices(Row row) {
    return row.placement().runners().size() > 1 || History.changesSpec(row.saved().history())
        ? CHOICES
        : 1;
  }

  static int of(RunSpec spec) {
    if (spec.mounts().values().stream().anyMatch(mount -> mount.subPath().isPresent())) {
      return 6;
    }
    return spec.settingsInUse().stream().mapToInt(RowFormats::ofSetting).max().orElse(1);
  }

  static int ofSetting(String name) {
    return OF_FORMAT_1.contains(name)
        ? 1
        : requireNonNull(LATER_SETTINGS.get(name), "No format for the setting " + name);
  }
}
