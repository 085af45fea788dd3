package dev.launch.spi;

import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import dev.launch.CleanUp;
import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.os.FilePaths;
import dev.launch.internal.text.Hashes;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a runner must know of a run that it finds again. Backends store it, so the names are a
 * stored format.
 *
 * @param key tells the run from earlier and later ones of its id
 */
record Receipt(
    String key,
    String fingerprint,
    Map<String, String> labels,
    @Nullable CleanUp cleanUp,
    long graceMillis,
    long submittedAt,
    boolean hasSecrets,
    @Nullable LogSettings logSettings,
    @Nullable Output output) {
  /** Whose output folder the run has, and where. */
  record Output(String id, String path) {
    static @Nullable Output of(RunSpec spec, String runId) {
      return spec.outputFolder()
          .map(path -> FilePaths.absolute(spec.workingDirectory().orElse(Code.PATH), path))
          .map(path -> new Output(spec.outputId().orElse(runId), path))
          .orElse(null);
    }
  }

  private static final Gson GSON = new Gson();
  private static final Duration DEFAULT_GRACE = Duration.ofSeconds(30);

  Receipt {
    requireNonNull(key);
    requireNonNull(fingerprint);
    labels = Collections.unmodifiableMap(labels);
  }

  static Receipt of(RunSpec spec, String runId) {
    return new Receipt(
        Hashes.random(16),
        spec.fingerprint(),
        spec.labels(),
        spec.cleanUp().orElse(null),
        Durations.bounded(spec.terminationGracePeriod().orElse(DEFAULT_GRACE)).toMillis(),
        System.currentTimeMillis(),
        spec.hasSecretValues(),
        LogSettings.of(spec),
        Output.of(spec, runId));
  }

  static Receipt parse(String text) {
    try {
      return requireNonNull(GSON.fromJson(text, Receipt.class));
    } catch (RuntimeException e) {
      throw new IllegalArgumentException("Not a run's receipt: " + text, e);
    }
  }

  String toJson() {
    return GSON.toJson(this);
  }
}
