package dev.launch.internal.queue;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.format.StatusJson;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An item's attempts. The field names are a stored format, and times are epoch milliseconds. */
public final class History {
  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();
  private static final int MAX_NODES = 64;

  /** The state of a {@link Span} before the submit. */
  public static final String WAITING = "WAITING";

  /** Those that were submitted, in order. Agents of release 0.1.0 record none. */
  public List<Entry> attempts = new ArrayList<>();

  /** When the wait for the present attempt began, or 0 if that was when the item was enqueued. */
  public long waitingSince;

  /** How many attempts do not count against {@code maxRetries}. */
  public int uncounted;

  /** The last attempt before someone asked for the ended item to run again, or 0. */
  public int retriedAfter;

  /** A run is in this {@link RunState} until the next span begins. */
  public record Span(String state, long from) {}

  /** One attempt. */
  public static final class Entry {
    public int number;
    public String run = "";
    public String runner = "";
    public List<String> nodes = new ArrayList<>();
    public Map<String, BigDecimal> resources = Map.of();
    public List<Span> spans = new ArrayList<>();
    public @Nullable JsonObject status;
    public @Nullable Long lastStep;

    /** The spec of the attempts after this one, if a retry policy changed it. */
    public @Nullable String nextSpec;

    public String state() {
      return spans.get(spans.size() - 1).state();
    }

    public boolean hasEnded() {
      return !state().equals(WAITING) && RunState.valueOf(state()).isFinal();
    }

    public Optional<Instant> firstIn(RunState state) {
      return spans.stream()
          .filter(span -> span.state().equals(state.name()))
          .map(span -> Instant.ofEpochMilli(span.from()))
          .findFirst();
    }

    /** Begins a span. Clocks of different agents may disagree, so none begins before the last. */
    public void enter(RunState state, Instant time) {
      if (!state.name().equals(state()) && !hasEnded()) {
        spans.add(
            new Span(
                state.name(), Math.max(time.toEpochMilli(), spans.get(spans.size() - 1).from())));
      }
    }

    /** Notes the run's latest status, and returns whether that changed anything. */
    public boolean note(RunStatus latest, Instant time) {
      JsonObject brief = StatusJson.writeBrief(latest);
      if (hasEnded() || brief.equals(status)) {
        return false;
      }
      status = brief;
      enter(latest.state(), time);
      nodes =
          Stream.concat(nodes.stream(), latest.pods().stream().flatMap(pod -> pod.node().stream()))
              .distinct()
              .limit(MAX_NODES)
              .toList();
      return true;
    }
  }

  static History parse(String json) {
    History history = json.isEmpty() ? new History() : GSON.fromJson(json, History.class);
    history.attempts.forEach(Entry::hasEnded); // fails if it is garbled
    return history;
  }

  String toJson() {
    return GSON.toJson(this);
  }

  public Optional<Entry> attempt(int number) {
    return attempts.stream().filter(entry -> entry.number == number).findAny();
  }

  /** Adds an attempt that has waited until now. */
  public Entry begin(Row row, int number) {
    Entry entry = new Entry();
    entry.number = number;
    entry.spans.add(new Span(WAITING, waitingSince(row)));
    attempts.add(entry);
    return entry;
  }

  public long waitingSince(Row row) {
    return waitingSince != 0 ? waitingSince : row.times().enqueued().toEpochMilli();
  }

  /** Returns the spec that an attempt gets, before its id and variables are set. */
  public RunSpec spec(Row row, int attempt) {
    return row.toSpec(
        attempts.stream()
            .filter(entry -> entry.number < attempt)
            .flatMap(entry -> Stream.ofNullable(entry.nextSpec))
            .reduce(row.spec(), (earlier, later) -> later));
  }

  /** Returns whether stored JSON has a changed spec. Within a text the quotes would be escaped. */
  static boolean changesSpec(String json) {
    return json.contains("\"nextSpec\":\"");
  }
}
