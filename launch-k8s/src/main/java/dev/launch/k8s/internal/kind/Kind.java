package dev.launch.k8s.internal.kind;

import dev.launch.k8s.internal.json.Json;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** All that we know of a kind. Each method that sets something returns a changed copy. */
public final class Kind implements Cloneable {
  private final String apiVersion;
  private final String kind;
  private List<String> podTemplates = List.of();
  private List<String> bareContainers = List.of();
  private List<String> podMetadata = List.of();
  private String podLabel = "";
  private String mainContainer = "";
  private int maxNameLength = 40;
  private Table table = Tables.GENERAL;
  private String suspendField = "";
  private String stopPatch = "";
  private String timeLimitField = "";
  private Map<String, Object> defaults = Map.of();
  private Set<Trait> traits = Set.of();

  public Kind(String apiVersion, String kind) {
    this.apiVersion = apiVersion;
    this.kind = kind;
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

  public boolean isJob() {
    return kind.equals("Job") && apiVersion.equals("batch/v1");
  }

  /** Empty means that templates are found by their shape. */
  public List<String> podTemplates() {
    return podTemplates;
  }

  public Kind podTemplates(String... paths) {
    return changed(copy -> copy.podTemplates = List.of(paths));
  }

  /** Objects that take an image and env like a container, in kinds that have no pod template. */
  public List<String> bareContainers() {
    return bareContainers;
  }

  Kind bareContainers(String... paths) {
    return changed(copy -> copy.bareContainers = List.of(paths));
  }

  /** Objects whose labels and annotations reach the pods, in kinds that have no pod template. */
  public List<String> podMetadata() {
    return podMetadata;
  }

  Kind podMetadata(String... paths) {
    return changed(copy -> copy.podMetadata = List.of(paths));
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

  /** Values by path, for where the user set none. */
  public Map<String, Object> defaults() {
    return defaults;
  }

  Kind defaults(Map<String, Object> values) {
    return changed(copy -> copy.defaults = new TreeMap<>(values));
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
