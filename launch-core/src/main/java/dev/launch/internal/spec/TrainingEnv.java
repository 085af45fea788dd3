package dev.launch.internal.spec;

import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.Map;

/** The env variables that every run gets, unless it sets them itself. */
public final class TrainingEnv {
  public static final String PROCESSES = "PET_NPROC_PER_NODE";

  private TrainingEnv() {}

  /** Returns them for a run with this grace period, and this many GPUs on each node. */
  public static Map<String, String> defaults(long graceSeconds, int gpus) {
    Map<String, String> env = new LinkedHashMap<>();
    // Python would hold back output to a pipe, and say nothing of where it crashed.
    env.put("PYTHONUNBUFFERED", "1");
    env.put("PYTHONFAULTHANDLER", "1");
    // torchrun would kill a worker that is still saving 30 s after SIGTERM.
    env.put("TORCH_ELASTIC_SHUTDOWN_TIMEOUT", Long.toString(graceSeconds));
    if (gpus > 1) {
      env.put(PROCESSES, Integer.toString(gpus));
    }
    return env;
  }

  /** Counts the GPUs of any vendor, such as {@code nvidia.com/gpu} or {@code amd.com/gpu}. */
  public static int gpus(Map<String, String> resources) {
    return resources.entrySet().stream()
        .filter(resource -> resource.getKey().endsWith("/gpu"))
        .filter(resource -> resource.getValue().matches("\\d{1,4}(\\.0*)?"))
        .mapToInt(resource -> new BigDecimal(resource.getValue()).intValue())
        .sum();
  }
}
