package dev.launch.internal.run;

import dev.launch.RunSpec;
import dev.launch.internal.util.Require;
import java.util.Collection;
import java.util.Set;

/** Checks names that stand for settings of a spec. */
public final class SettingNames {
  private SettingNames() {}

  /** Refuses any name that {@link RunSpec#settingsInUse} could never give. */
  public static Set<String> check(Collection<String> names) {
    Set<String> known = RunSpec.settingNames();
    names.forEach(
        name ->
            Require.that(
                known.contains(name), "There is no setting '" + name + "', only " + known));
    return Set.copyOf(names);
  }
}
