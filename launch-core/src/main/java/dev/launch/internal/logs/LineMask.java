package dev.launch.internal.logs;

import dev.launch.LogLine;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Masks the lines of one stream. Not thread-safe. */
public final class LineMask implements UnaryOperator<LogLine> {
  private final Supplier<Secrets> source;
  private final Set<List<Object>> containerRuns = new HashSet<>();
  private Secrets secrets = Secrets.NONE;
  private SecretMask mask = new SecretMask(List.of());

  /** Asks the source at each container's first line, since a Secret need not exist before. */
  public LineMask(Supplier<Secrets> source) {
    this.source = source;
  }

  @Override
  public LogLine apply(LogLine line) {
    if (containerRuns.add(List.of(line.pod(), line.container(), line.restart()))) {
      Secrets latest = source.get();
      mask = latest.equals(secrets) ? mask : new SecretMask(latest.values());
      secrets = latest;
    }
    return secrets.equals(Secrets.NONE)
        ? line
        : LogLine.builder(line.time(), mask.applyToLine(line.text()))
            .source(line.pod(), line.container(), line.restart())
            .afterGap(line.isAfterGap())
            .mayHoldSecrets(!secrets.complete())
            .cursor(line::cursor)
            .build();
  }
}
