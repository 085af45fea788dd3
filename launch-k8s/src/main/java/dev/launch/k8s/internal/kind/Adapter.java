package dev.launch.k8s.internal.kind;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What is particular to one family of kinds, beyond what a {@link Kind} can say as data. The
 * defaults are right for a kind that Launch does not know. Each family is one subclass, listed in
 * {@link Kinds}. No method does I/O.
 */
public class Adapter {
  static final Adapter GENERAL = new Adapter();

  static final String SUSPEND = "spec.suspend";
  static final String DEADLINE = "spec.activeDeadlineSeconds";

  private static final Pattern DEADLINE_PASSED =
      Pattern.compile("(?i)DeadlineExceeded|specified deadline|exceeded its deadline");

  /** What a user can do to a run. */
  public enum Action {
    SUSPEND,
    RESUME,
    STOP
  }

  Adapter() {}

  /** Returns the family's built-in kinds. */
  List<Kind> kinds() {
    return List.of();
  }

  /** Returns the traits that all its kinds have. */
  Set<Trait> traits() {
    return Set.of();
  }

  // Rendering

  /**
   * Returns the paths of objects that take an image and env like a container, in kinds that have no
   * pod template.
   */
  public List<String> bareContainers() {
    return List.of();
  }

  /**
   * Returns the paths of objects whose labels and annotations reach the pods, in kinds that have no
   * pod template.
   */
  public List<String> podMetadata(JsonObject workload) {
    return List.of();
  }

  /** Changes the manifest before the spec's settings are laid over it. */
  public void beforeSettings(JsonObject workload, boolean setsContainer) {}

  /** Returns whether this pod template runs the user's work, and so takes the spec's settings. */
  public boolean runsUsersWork(Located template) {
    return true;
  }

  /** Returns the settings for which the kind has no place, and that are refused by name. */
  public Set<String> refusedSettings() {
    return Set.of();
  }

  /**
   * Returns the settings that {@link #applySettings} puts in a place of the kind's own, and that no
   * container gets.
   */
  public Set<String> ownSettings() {
    return Set.of();
  }

  /** Puts the {@link #ownSettings} into the workload. */
  public void applySettings(JsonObject workload, RunSpec spec) {}

  /** Returns whether the spec's command and args go to this template's main container. */
  public boolean takesCommand(Located template) {
    return true;
  }

  /** Returns whether this template's main container gets the spec's amount of a resource. */
  public boolean takesResource(Located template, String resource) {
    return true;
  }

  /** Returns the field of a container that takes its requests and limits. */
  public String resourcesField() {
    return "resources";
  }

  /** Adds our defaults where neither the manifest nor the spec has set a value. */
  public void applyDefaults(JsonObject workload, RunSpec spec, List<String> warnings) {}

  /** Returns how many pods a gang asks for, or 0 if its manifest does not tell. */
  public int plannedPods(JsonObject workload, List<Located> templates) {
    return templates.stream().mapToInt(Located::replicas).sum();
  }

  /**
   * Returns the paths of whole objects that the workload holds, and that its controller creates.
   */
  public List<String> wrappedObjects() {
    return List.of();
  }

  // Reading a workload and its pods

  /** Returns the fields under {@code spec} that this adapter reads. */
  public Set<String> specFields() {
    return Set.of();
  }

  /**
   * Returns the keys whose objects and arrays are dropped before they are parsed. A user's table
   * may read any other.
   */
  public Set<String> unusedKeys() {
    return Set.of("managedFields");
  }

  /** Corrects the state that the kind's table gave, by what the table cannot express. */
  public RunState refine(RunState state, JsonObject workload) {
    return state;
  }

  /** Returns the field that says how many restarts of containers end the run. */
  public String backoffLimitField() {
    return "spec.runPolicy.backoffLimit";
  }

  /** Returns whether the workload's pods are meant to outlive it. */
  public boolean keepsPods(JsonObject workload) {
    return Json.text(workload, "spec.runPolicy.cleanPodPolicy").equals("None");
  }

  /**
   * Returns whether a controller of this name, from {@code managedBy}, may make the pods in another
   * cluster.
   */
  public boolean runsElsewhere(String manager) {
    return manager.equals("kueue.x-k8s.io/multikueue");
  }

  /** Returns a pod's duty if its labels are this family's and name one. */
  @Nullable Duty duty(UnaryOperator<String> labels) {
    return null;
  }

  /** Returns the cause of a failure if the workload's own reason and message name one. */
  public @Nullable Cause failureCause(String reason, String message) {
    return DEADLINE_PASSED.matcher(reason + " " + message).find() ? Cause.DEADLINE_EXCEEDED : null;
  }

  /** The exit of a program that is not a container's, and its last output. */
  public record ProgramExit(int code, String output) {}

  /** Returns how the user's program ended, if only the workload's message tells, and else null. */
  public @Nullable ProgramExit programExit(String message) {
    return null;
  }

  /**
   * Returns the reasons of the Events by which its controller says that it cannot make pods from
   * the manifest.
   */
  Set<String> refusalEvents() {
    return Set.of();
  }

  // Suspending and stopping

  /** Returns whether this workload of a kind that can be suspended meets the conditions for it. */
  public boolean canSuspend(JsonObject workload) {
    return true;
  }

  /** Returns the words that complete "cannot be suspended" if {@link #canSuspend} is false. */
  public String suspendCondition() {
    return "";
  }

  /** Returns why resuming this workload would end it, or null if it would not. */
  public @Nullable String resumeRefusal(JsonObject workload) {
    return null;
  }

  /** Returns whether it is suspended and stopped by creating an object, and not by a patch. */
  public boolean takesCommands() {
    return false;
  }

  /**
   * Returns the object that carries out an action on the workload to which {@code target} refers.
   * Only if {@link #takesCommands}.
   */
  public JsonObject command(Action action, JsonObject target) {
    throw new UnsupportedOperationException();
  }

  // Timelines

  /** Returns the kinds of objects that its controller makes between a workload and its pods. */
  List<Kind> children() {
    return List.of();
  }
}
