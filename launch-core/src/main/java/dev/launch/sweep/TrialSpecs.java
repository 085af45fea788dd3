package dev.launch.sweep;

import dev.launch.RunSpec;
import dev.launch.internal.errors.Require;
import dev.launch.internal.macros.Macros;
import dev.launch.internal.macros.Values;
import dev.launch.internal.spec.RunIdEnv;
import dev.launch.internal.spec.SpecWarnings;
import dev.launch.internal.text.Hashes;
import dev.launch.internal.text.Placeholder;
import dev.launch.internal.text.Shell;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts a trial's parameters into its spec. */
final class TrialSpecs {
  static final String PARAMETERS_ENV = "LAUNCH_PARAMETERS";
  static final String SWEEP_LABEL = "sweep.launch.dev/id";

  private static final String PARAM = "param:";
  private static final String JSON_FILE_MACRO = "args_json_file";
  private static final String JSON_FILE = "launch-parameters.json";

  /** Leaves out what a shell means by <code>${param:-default}</code> or <code>${param:1}</code>. */
  private static final Pattern NAMES_A_PARAMETER = Pattern.compile(PARAM + "\\p{L}.*");

  private static final Pattern LABEL_VALUE =
      Pattern.compile("[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?");

  private TrialSpecs() {}

  /** Part of the stored format: by it a restarted sweep finds its trials. */
  static String id(String sweep, int index) {
    return sweep + "/trial-" + index;
  }

  static RunSpec of(SweepSpec sweep, int index, Map<String, Object> chosen) {
    Map<String, Object> parameters = Values.normalize(chosen);
    RunSpec template = sweep.template();
    checkNames(template, parameters.keySet());
    String id = id(sweep.id(), index);
    String json =
        Values.toJson(
            sweep
                .strategy()
                .declaredSpace()
                .map(space -> space.nest(parameters))
                .orElse(parameters));

    // A relative path also works where the code is not at its usual place, as with the process
    // runner.
    String jsonFile =
        (template.code().isPresent() && template.workingDirectory().isEmpty() ? "" : "/launch/")
            + JSON_FILE;
    Map<String, String> texts =
        new HashMap<>(Map.of("trial", id, "trial_index", "" + index, JSON_FILE_MACRO, jsonFile));
    texts.keySet().removeIf(name -> isOwnVariable(template, name));
    parameters.forEach((name, value) -> texts.put(PARAM + name, Values.text(value)));
    texts.keySet().retainAll(placeholders(template));

    RunSpec.Builder spec =
        fill(template, id, parameters, new Macros(parameters, json, texts, true));
    if (texts.containsKey(JSON_FILE_MACRO)) {
      spec.file(jsonFile, json);
    }
    sweep.metric().ifPresent(name -> spec.env(RunIdEnv.METRIC, name));
    return spec.label(SWEEP_LABEL, labelValue(sweep.id())).build();
  }

  private static RunSpec.Builder fill(
      RunSpec template, String id, Map<String, Object> parameters, Macros macros) {
    RunSpec.Builder spec = template.toBuilder().id(id);
    template.env().forEach((name, value) -> spec.env(name, macros.fillValues(value)));
    int script =
        Shell.scriptIndex(
            Stream.concat(template.command().stream(), template.args().stream()).toList());
    if (!template.command().isEmpty()) {
      spec.command(macros.fill(template.command(), script));
    }
    if (!template.args().isEmpty()) {
      spec.args(macros.fill(template.args(), script - template.command().size()));
    }
    if (template.manifest().isPresent()) {
      macros.variables().forEach(spec::variable);
    }
    return spec.env(PARAMETERS_ENV, Values.toJson(parameters));
  }

  /** Refuses a <code>${param:name}</code> that names none of these parameters. */
  static void checkNames(RunSpec template, Set<String> parameters) {
    for (String macro : placeholders(template)) {
      Require.that(
          !NAMES_A_PARAMETER.matcher(macro).matches()
              || parameters.contains(macro.substring(PARAM.length())),
          "${" + macro + "} names none of the parameters " + parameters);
    }
  }

  private static Stream<String> texts(RunSpec template) {
    return Stream.of(
            template.command(),
            template.args(),
            template.env().values(),
            template.manifest().stream().toList())
        .flatMap(Collection::stream);
  }

  private static Set<String> placeholders(RunSpec template) {
    return texts(template)
        .flatMap(Placeholder::namesIn)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Returns whether the template has a variable of this name, or a script that sets one. */
  private static boolean isOwnVariable(RunSpec template, String name) {
    List<String> command =
        Stream.concat(template.command().stream(), template.args().stream()).toList();
    int script = Shell.scriptIndex(command);
    return template.env().containsKey(name)
        || template.variables().containsKey(name)
        || Stream.concat(
                template.manifest().stream(),
                script < 0 ? Stream.empty() : Stream.of(command.get(script)))
            .anyMatch(text -> Shell.setsVariable(text, name, "trial"));
  }

  private static String labelValue(String sweep) {
    return LABEL_VALUE.matcher(sweep).matches() ? sweep : Hashes.of(sweep, 32);
  }

  /**
   * Returns whether a stored trial was made from this sweep's template, by this release or by
   * 0.1.0.
   */
  static boolean isFrom(SweepSpec sweep, int index, RunSpec trial) {
    Map<String, Object> parameters = parameters(trial);
    if (!trial.labels().containsKey(SWEEP_LABEL)) {
      Macros ofFirstRelease = new Macros(parameters, Values.toJson(parameters), Map.of(), false);
      return sweep.metric().isEmpty()
          && isSame(
              trial,
              fill(sweep.template(), id(sweep.id(), index), parameters, ofFirstRelease).build());
    }
    try {
      return isSame(trial, of(sweep, index, parameters));
    } catch (IllegalArgumentException e) {
      return false; // this template needs a parameter that the trial lacks
    }
  }

  /** Earlier releases stored a whole floating-point value from 1e7 up without its {@code .0}. */
  private static boolean isSame(RunSpec stored, RunSpec made) {
    UnaryOperator<RunSpec> plain =
        spec ->
            RunSpec.fromJson(spec.withoutCode().toJson().replaceAll("(?<=\\d{8})\\.0(?!\\d)", ""));
    return !made.hasSecretValues()
        && stored.code().equals(made.code())
        && plain.apply(stored).equals(plain.apply(made));
  }

  /**
   * Warns of a placeholder that looks as if it stood for a parameter or a macro, and that nothing
   * fills.
   */
  static List<String> warnings(RunSpec trial) {
    Set<String> parameters = parameters(trial).keySet();
    return SpecWarnings.placeholders(trial).stream()
        .filter(
            name ->
                parameters.contains(name)
                    || name.startsWith("args")
                    || NAMES_A_PARAMETER.matcher(name).matches())
        .map(
            name ->
                "${"
                    + name
                    + "} stays as it is, in every trial. Use ${args} in the command or args, or ${param:NAME} there and in env, or read "
                    + PARAMETERS_ENV)
        .toList();
  }

  static Map<String, Object> parameters(RunSpec trial) {
    return Values.parse(trial.env().getOrDefault(PARAMETERS_ENV, "{}"));
  }
}
