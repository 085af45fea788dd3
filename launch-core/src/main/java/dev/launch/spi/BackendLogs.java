package dev.launch.spi;

import static java.util.Objects.requireNonNull;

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
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a backend's log on the runner's own account: for stalls, and to explain a failure. */
record BackendLogs(RunHandle handle, LogSettings settings) {
  /**
   * Returns each pod's latest output that counts as progress, as a text that is another for other
   * output.
   *
   * @param cursor where the last call stopped reading, or empty. It is moved on
   */
  Map<String, String> fingerprints(AtomicReference<String> cursor) {
    LogOptions options =
        settings.progressPattern() == null
            ? LogOptions.all().tail(1)
            : requireNonNull(cursor.get()).isEmpty()
                ? LogOptions.all()
                : LogOptions.all().after(cursor.get());
    Predicate<String> isProgress = settings.isProgress();
    Map<String, String> fingerprints = new HashMap<>();
    BiConsumer<String, LogLine> note =
        (source, line) -> {
          if (isProgress.test(line.text())) {
            fingerprints.put(source, line.time() + " " + line.text().hashCode());
          }
        };
    try (Stream<LogLine> lines = handle.logs(options, false)) {
      lines
          .map(
              line -> {
                note.accept(line.pod() + "/" + line.container(), line);
                return line;
              })
          .reduce((earlier, later) -> later)
          .ifPresent(last -> cursor.set(last.cursor()));
    }
    handle.unfinishedLine().ifPresent(line -> note.accept("", line));
    return fingerprints;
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
