package dev.launch.examples;

import dev.launch.LogLine;
import dev.launch.Metrics;
import dev.launch.agent.Attempt;
import dev.launch.agent.ItemQuery;
import dev.launch.agent.ItemState;
import dev.launch.agent.LogStore;
import dev.launch.agent.QueueItem;
import dev.launch.agent.ResourceHours;
import dev.launch.agent.RunQueue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Shows and changes a queue in PostgreSQL. */
final class QueueCommand {
  private record ItemRow(
      String id,
      String queue,
      int priority,
      ItemState state,
      int attempt,
      String enqueuedAt,
      @Nullable String endedAt,
      @Nullable String why) {}

  private record AttemptRow(
      int attempt,
      @Nullable String runner,
      @Nullable String run,
      List<String> nodes,
      @Nullable String startedAt,
      @Nullable String endedAt,
      @Nullable String status,
      @Nullable String diagnosis) {}

  private record LineRow(int attempt, String pod, String time, boolean afterGap, String text) {}

  private record UsageRow(
      String name, ResourceHours.Part part, double gpuHours, double coreHours) {}

  private final Invocation call;
  private final RunQueue queue;

  private QueueCommand(Invocation call) {
    this.call = call;
    queue = call.queue().orElseThrow(() -> new IllegalArgumentException("queue needs --jdbc URL"));
  }

  static boolean run(Invocation call) {
    Consumer<QueueCommand> action =
        switch (call.word(1).orElse("")) {
          case "list" -> QueueCommand::list;
          case "show" -> QueueCommand::show;
          case "logs" -> QueueCommand::logs;
          case "cancel" -> QueueCommand::cancel;
          case "retry" -> QueueCommand::retry;
          case "usage" -> QueueCommand::usage;
          default ->
              throw new IllegalArgumentException(
                  "queue needs one of list, show, logs, cancel, retry and usage");
        };
    action.accept(new QueueCommand(call));
    return true;
  }

  private void list() {
    int limit = call.number("limit").orElse(50);
    ItemQuery query = query().newestFirst().pageSize(limit);
    List<QueueItem> page =
        queue.items(call.option("after").map(id -> query.after(item(id))).orElse(query));
    List<ItemRow> rows = page.stream().map(this::row).toList();
    Table table = new Table("ID", "QUEUE", "PRIORITY", "STATE", "ATTEMPT", "ENQUEUED", "WHY");
    rows.forEach(
        row ->
            table.add(
                row.id(),
                row.queue(),
                row.priority(),
                row.state(),
                row.attempt(),
                row.enqueuedAt(),
                row.why()));
    call.say(table.toString());
    if (rows.size() == limit) {
      call.say("For older ones, add --after " + Table.oneLine(rows.get(limit - 1).id()));
    }
    call.result(rows);
  }

  private void show() {
    QueueItem item = item(id());
    ItemRow row = row(item);
    List<AttemptRow> attempts = item.attempts().stream().map(QueueCommand::row).toList();
    Metrics metrics = queue.metrics(item.id());
    Map<String, Double> last = new TreeMap<>();
    metrics.names().forEach(name -> last.put(name, metrics.last(name).orElseThrow()));

    Table facts = new Table("Item", Table.oneLine(row.id()));
    facts.add("State", row.state() + (row.why() == null ? "" : ": " + row.why()));
    facts.add("Queue", row.queue() + ", priority " + row.priority());
    facts.add("Enqueued", row.enqueuedAt());
    facts.add("Ended", row.endedAt());
    last.forEach((name, value) -> facts.add("Metric", name + " = " + value));
    metrics.outputs().forEach((name, value) -> facts.add("Output", name + " = " + value));
    item.warnings().forEach(warning -> facts.add("Warning", warning));
    Table table = new Table("ATTEMPT", "RUNNER", "NODES", "STARTED", "ENDED", "STATUS");
    attempts.forEach(
        attempt ->
            table.add(
                attempt.attempt(),
                attempt.runner(),
                String.join(",", attempt.nodes()),
                attempt.startedAt(),
                attempt.endedAt(),
                attempt.status()));
    call.say(facts + "\n\n" + table);
    attempts.stream()
        .filter(attempt -> attempt.diagnosis() != null)
        .forEach(
            attempt ->
                call.say(
                    Table.oneLine("Attempt " + attempt.attempt() + ": " + attempt.diagnosis())));
    // JSON has no NaN or infinity.
    last.replaceAll((name, value) -> Double.isFinite(value) ? value : null);
    call.result(
        new TreeMap<>(
            Map.of(
                "item",
                row,
                "attempts",
                attempts,
                "metrics",
                last,
                "outputs",
                metrics.outputs(),
                "warnings",
                item.warnings())));
  }

  private void logs() {
    Path folder =
        call.option("logs")
            .map(Path::of)
            .filter(Files::isDirectory)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "queue logs needs --logs DIR, the folder in which the agents keep logs"));
    QueueItem item = item(id());
    List<Integer> numbers = item.attempts().stream().map(Attempt::number).toList();
    List<Integer> wanted = call.number("attempt").map(List::of).orElse(numbers);
    if (!numbers.containsAll(wanted)) {
      throw new IllegalArgumentException("Item '" + item.id() + "' has the attempts " + numbers);
    }
    List<LineRow> rows = new ArrayList<>();
    for (int attempt : wanted) {
      try (Stream<LogLine> lines = LogStore.directory(folder).read(item.id(), attempt)) {
        lines.forEach(
            line -> {
              if (call.wantsJson()) {
                rows.add(
                    new LineRow(
                        attempt,
                        line.pod(),
                        line.time().toString(),
                        line.isAfterGap(),
                        line.text()));
              } else {
                String prefix = "[" + attempt + " " + line.pod() + "] ";
                call.say(
                    (line.isAfterGap() ? prefix + "(lines are missing here)\n" : "")
                        + prefix
                        + line.text());
              }
            });
      }
    }
    call.result(rows);
  }

  private void cancel() {
    queue.cancel(id(), call.option("reason").orElse(""));
    showState(item(id()));
  }

  private void retry() {
    showState(queue.retry(id()));
  }

  private void showState(QueueItem item) {
    call.say(
        Table.oneLine(
            item
                + (item.isCancelRequested() && !item.state().isFinal()
                    ? ", and its agent is asked to cancel it"
                    : "")));
    call.result(row(item));
  }

  private void usage() {
    Instant now = Instant.now();
    Instant from = now.minus(Duration.ofDays(call.number("days").orElse(30)));
    Map<String, ResourceHours> usage =
        call.option("by")
            .map(label -> queue.usageByLabel(label, query(), from, now))
            .orElseGet(() -> queue.usageByQueue(query(), from, now));
    List<UsageRow> rows = new ArrayList<>();
    usage.forEach(
        (name, hours) ->
            Stream.of(ResourceHours.Part.values())
                .forEach(
                    part ->
                        rows.add(
                            new UsageRow(
                                name, part, hours.gpuHours(part), hours.coreHours(part)))));
    Table table =
        new Table(
            call.option("by").orElse("queue").toUpperCase(Locale.ROOT),
            "PART",
            "GPU-HOURS",
            "CORE-HOURS");
    rows.forEach(
        row ->
            table.add(
                row.name().isEmpty() ? null : row.name(),
                row.part(),
                String.format(Locale.ROOT, "%9.2f", row.gpuHours()),
                String.format(Locale.ROOT, "%10.2f", row.coreHours())));
    call.say(table.toString());
    call.result(rows);
  }

  private ItemQuery query() {
    ItemQuery query = ItemQuery.all();
    query = call.option("queue").map(query::queue).orElse(query);
    query = call.option("sweep").map(query::sweep).orElse(query);
    query = call.option("state").map(QueueCommand::states).map(query::state).orElse(query);
    Optional<String> label = call.option("label");
    if (label.isEmpty()) {
      return query;
    }
    String[] parts = label.get().split("=", 2);
    if (parts.length != 2) {
      throw new IllegalArgumentException("--label needs KEY=VALUE");
    }
    return query.label(parts[0], parts[1]);
  }

  private static ItemState[] states(String names) {
    return Stream.of(names.split(",", -1))
        .map(
            name ->
                Stream.of(ItemState.values())
                    .filter(state -> state.name().equalsIgnoreCase(name.strip()))
                    .findAny()
                    .orElseThrow(
                        () ->
                            new IllegalArgumentException(
                                "--state takes "
                                    + List.of(ItemState.values())
                                    + ", not '"
                                    + name
                                    + "'")))
        .toArray(ItemState[]::new);
  }

  private String id() {
    if (call.word(3).isPresent()) {
      throw new IllegalArgumentException("This takes one ID");
    }
    return call.word(2).orElseThrow(() -> new IllegalArgumentException("This needs an item's ID"));
  }

  private QueueItem item(String id) {
    return queue
        .item(id)
        .orElseThrow(() -> new IllegalArgumentException("The queue has no item '" + id + "'"));
  }

  private ItemRow row(QueueItem item) {
    Optional<?> why =
        switch (item.state()) {
          case WAITING -> queue.waitReason(item.id());
          case RUNNING -> item.runStatus();
          case STOPPED -> item.cancelReason();
          default -> item.failure();
        };
    return new ItemRow(
        item.id(),
        item.placement().queue(),
        item.placement().priority(),
        item.state(),
        item.attempt(),
        seconds(item.enqueuedAt()),
        item.endedAt().map(QueueCommand::seconds).orElse(null),
        text(why));
  }

  private static AttemptRow row(Attempt attempt) {
    return new AttemptRow(
        attempt.number(),
        text(attempt.runner()),
        text(attempt.runRef()),
        attempt.nodes(),
        text(attempt.startedAt().map(QueueCommand::seconds)),
        text(attempt.endedAt().map(QueueCommand::seconds)),
        text(attempt.status()),
        text(attempt.diagnosis()));
  }

  private static String seconds(Instant time) {
    return time.truncatedTo(ChronoUnit.SECONDS).toString();
  }

  private static @Nullable String text(Optional<?> value) {
    return value.map(Object::toString).orElse(null);
  }
}
