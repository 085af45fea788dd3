package dev.launch.agent.internal;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** What agents have recorded of an item. The field names are a stored format. */
public final class Progress {
  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();
  private static final int MAX_WARNINGS = 50;

  public int attempt = 1;

  /** Set once the present attempt has been submitted. */
  public @Nullable String run;

  public @Nullable String earlierRun;
  public int refusals;
  public @Nullable JsonObject status;
  public @Nullable String failedStage;
  public String failureMessage = "";
  public String stackTrace = "";
  public String logTail = "";
  public List<String> warnings = new ArrayList<>();
  public @Nullable String objective;

  public static Progress parse(String json) {
    return GSON.fromJson(json, Progress.class);
  }

  public String toJson() {
    return GSON.toJson(this);
  }

  public OptionalDouble objectiveValue() {
    try {
      return objective == null
          ? OptionalDouble.empty()
          : OptionalDouble.of(new BigDecimal(objective).doubleValue());
    } catch (NumberFormatException e) {
      return OptionalDouble.empty();
    }
  }

  /** Returns whether the warning is new. */
  public boolean warn(String warning) {
    return warnings.size() < MAX_WARNINGS && !warnings.contains(warning) && warnings.add(warning);
  }
}
