package dev.launch.spi;

import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.PodSummary;
import dev.launch.RunStatus;
import dev.launch.internal.diagnosis.Diagnoser;
import dev.launch.internal.diagnosis.ErrorPatterns;
import dev.launch.internal.diagnosis.PodLog;
import dev.launch.internal.diagnosis.Suspect;
import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.logs.SecretMask;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a backend's log on the runner's own account: for stalls, and to explain a failure. */
record BackendLogs(RunHandle handle, LogSettings settings) {
  /** Returns the time of the latest output that counts as progress, or 0. */
  long lastOutput(long since) {
    LogOptions options =
        settings.progressPattern() == null
            ? LogOptions.all().tail(1)
            : LogOptions.all().since(Instant.ofEpochMilli(since));
    Predicate<String> isProgress = settings.isProgress();
    try (Stream<LogLine> lines = handle.logs(options, false)) {
      return Stream.concat(lines, handle.unfinishedLine().stream())
          .filter(line -> isProgress.test(line.text()))
          .mapToLong(line -> line.time().toEpochMilli())
          .max()
          .orElse(0);
    }
  }

  /** Adds the last output, unless the status has it, and a diagnosis. */
  RunStatus explain(RunStatus failed, Collection<String> secrets) {
    ErrorPatterns patterns = new ErrorPatterns(settings);
    Map<String, PodLog> logs = new LinkedHashMap<>();
    try (Stream<LogLine> lines = handle.logs(LogOptions.all().tail(PodLog.LINES), false)) {
      lines.forEach(
          line ->
              logs.computeIfAbsent(line.pod(), pod -> new PodLog(patterns))
                  .accept(line.text(), line.time()));
    }
    failed.pods().forEach(pod -> logs.computeIfAbsent(pod.name(), silent -> new PodLog(patterns)));
    List<Suspect> suspects = new ArrayList<>();
    logs.forEach(
        (name, log) -> {
          Optional<PodSummary> pod =
              failed.pods().stream().filter(one -> one.name().equals(name)).findAny();
          boolean alone = logs.size() == 1;
          suspects.add(
              new Suspect(
                  name,
                  pod.flatMap(PodSummary::node).orElse(null),
                  log,
                  alone && failed.exitCode().isPresent()
                      ? Integer.valueOf(failed.exitCode().getAsInt())
                      : null,
                  alone && failed.cause().equals(Optional.of(Cause.OUT_OF_MEMORY))));
        });
    SecretMask mask = new SecretMask(secrets);
    String tail =
        failed.logTail().isEmpty()
            ? LogTails.cut(
                mask.apply(logs.values().stream().map(PodLog::tail).collect(Collectors.joining())))
            : failed.logTail();
    return Diagnoser.explain(
        failed.toBuilder().logTail(tail).build(), failed.message(), suspects, mask);
  }
}
