package dev.launch.internal.diagnosis;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A line, taken apart from what launchers and loggers put before it.
 *
 * @param process tells the line's process from others, or is empty
 * @param rank the global rank, if the prefix has it
 * @param isAside whether it was logged below the level of an error
 */
record Prefix(String process, @Nullable Integer rank, boolean isAside, String text) {
  private static final Pattern ANY =
      Pattern.compile(
          String.join(
              "|",
              // PyTorch; mpirun --tag-output and Horovod
              "\\[rank(?<rank>\\d{1,7})]: ?",
              "\\[(?:\\d++,)?(?<mpi>\\d{1,7})]<std(?:out|err)>:",
              // Ray and vLLM; torchrun --tee; srun --label
              "(?<process>\\([^()]{0,80}pid=\\d++[^()]{0,80}+\\) ?|\\[[a-z_]{1,40}+\\d++]:| {0,3}+\\d{1,5}+: )",
              // TorchX and NeMo-Run; pdsh, as DeepSpeed uses it
              "[\\w.-]{0,40}[A-Za-z_]/\\d++ ",
              "(?:[a-z][a-z0-9.-]{0,62}\\d|\\d++(?:\\.\\d++){3}): ",
              // vLLM's logger; glog
              "(?<level>ERROR|CRITICAL|WARNING|INFO) \\d\\d-\\d\\d [\\d:.]++ \\[?[\\w./]++:\\d++] ?",
              "\\[?(?<letter>[FEWI])\\d{3,4} [\\d:.]++ ++(?:\\d++ )?[\\w./-]++:\\d++] ?(?:\\[\\d++/[\\d_]++] ?)?"));

  static Prefix of(String line) {
    String process = "";
    Integer rank = null;
    boolean isAside = false;
    Matcher prefix = ANY.matcher(line);
    for (; prefix.lookingAt(); prefix.region(prefix.end(), line.length())) {
      String number = prefix.group("rank") != null ? prefix.group("rank") : prefix.group("mpi");
      rank = number != null ? Integer.valueOf(number) : rank;
      process += requireNonNullElse(prefix.group("process"), "");
      String level = prefix.group("level") != null ? prefix.group("level") : prefix.group("letter");
      isAside |= level != null && (level.startsWith("W") || level.startsWith("I"));
    }
    return new Prefix(
        rank != null ? rank.toString() : process,
        rank,
        isAside,
        line.substring(prefix.regionStart()));
  }
}
