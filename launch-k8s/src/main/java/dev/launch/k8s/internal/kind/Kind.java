package dev.launch.k8s.internal.kind;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * What can be said of a kind as data. Its {@link Adapter} has the rest. Each method that sets
 * something returns a changed copy.
 */
public final class Kind implements Cloneable {
  private final String apiVersion;
  private final String kind;
  private final Adapter adapter;
  private List<String> podTemplates = List.of();

  private String podLabel = "";
  private String mainContainer = "";
  private int maxNameLength = 40;
  private Table table = Tables.GENERAL;
  private String suspendField = "";
  private String stopPatch = "";
  private String timeLimitField = "";

  private Set<Trait> traits = Set.of();

  public Kind(String apiVersion, String kind) {
    this(apiVersion, kind, Adapter.GENERAL);
  }

  public Kind(String apiVersion, String kind, Adapter adapter) {
    this.apiVersion = apiVersion;
    this.kind = kind;
    this.adapter = adapter;
    traits = adapter.traits();
  }

  private Kind changed(Consumer<Kind> change) {
    try {
      Kind copy = (Kind) clone();
      change.accept(copy);
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  public String apiVersion() {
    return apiVersion;
  }

  public String kind() {
    return kind;
  }

  public Adapter adapter() {
    return adapter;
  }

  /** Empty means that templates are found by their shape. */
  public List<String> podTemplates() {
    return podTemplates;
  }

  public Kind podTemplates(String... paths) {
    return changed(copy -> copy.podTemplates = List.of(paths));
  }

  /**
   * Finds a workload's pod templates where this kind says, or else wherever something has their
   * shape.
   */
  public List<Located> templatesOf(JsonObject workload) {
    if (!podTemplates.isEmpty() || !adapter.bareContainers().isEmpty()) {
      return Located.at(workload, podTemplates);
    }
    return Located.at(workload, List.of("spec")).stream()
        .flatMap(Located::templatesWithin)
        .toList();
  }

  public String podLabel() {
    return podLabel;
  }

  public Kind podLabel(String key) {
    return changed(copy -> copy.podLabel = key);
  }

  public String mainContainer() {
    return mainContainer;
  }

  public Kind mainContainer(String name) {
    return changed(copy -> copy.mainContainer = name);
  }

  public int maxNameLength() {
    return maxNameLength;
  }

  public Kind maxNameLength(int length) {
    return changed(copy -> copy.maxNameLength = length);
  }

  public Table table() {
    return table;
  }

  public Kind table(Table rows) {
    return changed(copy -> copy.table = rows);
  }

  public String suspendField() {
    return suspendField;
  }

  public Kind suspendField(String path) {
    return changed(copy -> copy.suspendField = path);
  }

  public String stopPatch() {
    return stopPatch;
  }

  public Kind stopPatch(String json) {
    String checked = Json.write(Json.parse(json));
    return changed(copy -> copy.stopPatch = checked);
  }

  public String timeLimitField() {
    return timeLimitField;
  }

  public Kind timeLimitField(String path) {
    return changed(copy -> copy.timeLimitField = path);
  }

  public boolean is(Trait trait) {
    return traits.contains(trait);
  }

  public Kind with(Trait first, Trait... rest) {
    Set<Trait> all = EnumSet.of(first, rest);
    all.addAll(traits);
    return changed(copy -> copy.traits = all);
  }

  @Override
  public String toString() {
    return kind + " (" + apiVersion + ")";
  }
}
