package dev.launch.k8s.internal.kind;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.RunState;
import dev.launch.k8s.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A status table's rows, and how they are read. */
public record Table(List<Row> rows) {
  public static final Table EMPTY = new Table(List.of());

  /** As a path, this stands for the types of the conditions that are True. */
  public static final String CONDITIONS = "status.conditions";

  public record Row(RunState state, List<Check> checks) {}

  public record Check(String path, List<String> values) {
    /** Returns the matching condition or field, or null. */
    @Nullable JsonElement find(JsonObject object) {
      if (path.equals(CONDITIONS)) {
        for (JsonObject condition : Json.objects(object, CONDITIONS)) {
          if (Json.isTrue(condition, "status") && names(Json.text(condition, "type"))) {
            return condition;
          }
        }
        return null;
      }
      String value = Json.text(object, path);
      return !value.isEmpty() && (values.isEmpty() || names(value)) ? Json.at(object, path) : null;
    }

    boolean names(String value) {
      for (String known : values) {
        if (known.equalsIgnoreCase(value)) {
          return true;
        }
      }
      return false;
    }
  }

  /**
   * What a table says of an object.
   *
   * @param state null if the status has a word that the table does not know
   * @param condition the condition that decided, if one did
   */
  public record Reading(
      @Nullable RunState state, @Nullable JsonObject condition, String unknownWord) {}

  private static final Reading NOT_YET = new Reading(RunState.STARTING, null, "");

  Table condition(RunState state, String... types) {
    return field(state, CONDITIONS, types);
  }

  /** Returns this table with one more row. */
  public Table field(RunState state, String path, String... values) {
    return with(rows, new Row(state, List.of(new Check(path, List.of(values)))));
  }

  /** Returns this table with one more check in its last row. */
  public Table and(String path, String... values) {
    Row last = rows.get(rows.size() - 1);
    List<Check> checks = new ArrayList<>(last.checks());
    checks.add(new Check(path, List.of(values)));
    return with(rows.subList(0, rows.size() - 1), new Row(last.state(), List.copyOf(checks)));
  }

  private static Table with(List<Row> earlier, Row last) {
    return new Table(Stream.concat(earlier.stream(), Stream.of(last)).toList());
  }

  public Reading read(JsonObject object) {
    for (Row row : rows) {
      Check first = row.checks().get(0);
      JsonElement found = first.find(object);
      if (found != null && row.checks().stream().allMatch(check -> check.find(object) != null)) {
        // In the general table a phase, known or not, takes precedence over what follows it.
        String earlier = isGeneral() ? unknownPhase(object, first.path()) : "";
        return earlier.isEmpty()
            ? new Reading(row.state(), found instanceof JsonObject condition ? condition : null, "")
            : new Reading(null, null, earlier);
      }
    }
    String word = unknownPhase(object, "");
    if (word.isEmpty() && isGeneral()) {
      word =
          Json.objects(object, CONDITIONS).stream()
              .filter(condition -> Json.isTrue(condition, "status"))
              .map(condition -> Json.text(condition, "type"))
              .findFirst()
              .orElse("");
    }
    return word.isEmpty() ? NOT_YET : new Reading(null, null, word);
  }

  private boolean isGeneral() {
    return equals(Tables.GENERAL);
  }

  /** Returns the first status field that is set, among the rows before those for {@code until}. */
  private String unknownPhase(JsonObject object, String until) {
    for (Row row : rows) {
      String path = row.checks().get(0).path();
      if (path.equals(until)) {
        break;
      }
      if (path.startsWith("status.") && !Json.text(object, path).isEmpty()) {
        return Json.text(object, path);
      }
    }
    return "";
  }

  /** Returns the fields directly under {@code parent} that the rows read. */
  public Set<String> fieldsUnder(String parent) {
    return rows.stream()
        .flatMap(row -> row.checks().stream())
        .map(check -> check.path().split("\\.", -1))
        .filter(path -> path[0].equals(parent))
        .map(path -> path[1])
        .collect(Collectors.toSet());
  }
}
