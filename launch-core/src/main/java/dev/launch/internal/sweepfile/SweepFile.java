package dev.launch.internal.sweepfile;

import com.google.gson.JsonElement;
import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.errors.Require;
import dev.launch.internal.text.Hashes;
import dev.launch.internal.text.Placeholder;
import dev.launch.internal.text.Shell;
import dev.launch.internal.text.YamlReader;
import dev.launch.sweep.EarlyStopping;
import dev.launch.sweep.SearchSpace;
import dev.launch.sweep.SearchStrategy;
import dev.launch.sweep.SweepSpec;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Reads a W&amp;B sweep file: https://docs.wandb.ai/guides/sweeps/sweep-config-keys/. */
public final class SweepFile {
  private static final Pattern MACRO =
      Pattern.compile("\\$\\{(env|interpreter|program|envvar:[^${}]*)}");
  private static final Pattern FILLED_IN_TRIALS =
      Pattern.compile(
          "\\$\\{(args(_no_equals|_no_hyphens|_no_boolean_flags|_json|_json_file|_append_hydra|_override_hydra)?|trial|trial_index|param:.*)}");
  private static final List<String> DEFAULT_COMMAND =
      List.of("${env}", "${interpreter}", "${program}", "${args}");

  private SweepFile() {}

  /**
   * Starts a spec from the text of a file.
   *
   * @param guard adds to a stopping rule what every built-in one does
   */
  public static SweepSpec.Builder read(
      String id, RunSpec template, String text, UnaryOperator<EarlyStopping> guard) {
    List<JsonElement> documents =
        new YamlReader(
                "The sweep file", 1, path -> path.matches("/command/\\*|/program|/metric/name"))
            .withPythonTypes().read(text).stream()
                .filter(document -> !document.isJsonNull())
                .toList();
    if (documents.size() != 1) {
      throw Failures.invalid(
          "The sweep file " + (documents.isEmpty() ? "is empty" : "has several documents"));
    }
    try {
      return read(id, template, new Mapping(documents.get(0), ""), guard);
    } catch (IllegalArgumentException e) {
      throw Failures.invalid("The sweep file has a mistake: " + e.getMessage());
    }
  }

  private static SweepSpec.Builder read(
      String id, RunSpec template, Mapping file, UnaryOperator<EarlyStopping> guard) {
    // The last five only say where W&B runs and shows the sweep.
    file.allowOnly(
        "method",
        "metric",
        "parameters",
        "early_terminate",
        "run_cap",
        "program",
        "command",
        "name",
        "description",
        "project",
        "entity",
        "controller");
    String method =
        file.oneOf("method", "grid", "random", "bayes").orElseThrow(() -> file.missing("method"));
    SearchSpace space =
        SweepFileParameters.read(
            file.mapping("parameters").orElseThrow(() -> file.missing("parameters")),
            method.equals("grid"));
    long seed = Hashes.seeded(id).nextInt(Integer.MAX_VALUE);
    SweepSpec.Builder spec =
        SweepSpec.builder(
            id,
            withCommand(template, file),
            switch (method) {
              case "grid" -> SearchStrategy.grid(space);
              case "random" -> SearchStrategy.random(space, seed);
              default -> SearchStrategy.bayesian(space, seed);
            });
    file.count("run_cap").ifPresent(spec::maxTrials);
    Require.that(file.has("metric") || !method.equals("bayes"), "method bayes needs a metric");
    Require.that(
        file.has("metric") || !file.has("early_terminate"), "early_terminate needs a metric");
    file.mapping("metric").ifPresent(metric -> readMetric(metric, spec));
    file.mapping("early_terminate")
        .map(SweepFile::hyperband)
        .map(guard)
        .ifPresent(spec::earlyStopping);
    spec.build(); // so that a wrong ${param:name} is reported as the file's mistake
    return spec;
  }

  private static void readMetric(Mapping metric, SweepSpec.Builder spec) {
    metric.allowOnly("name", "goal", "target");
    spec.metric(metric.text("name").orElseThrow(() -> metric.missing("name")));
    metric.number("target").ifPresent(spec::target);
    if (metric.oneOf("goal", "minimize", "maximize").equals(Optional.of("maximize"))) {
      spec.maximize();
    }
  }

  private static EarlyStopping hyperband(Mapping rule) {
    rule.allowOnly("type", "min_iter", "max_iter", "s", "eta", "strict");
    Require.that(rule.oneOf("type", "hyperband").isPresent(), "early_terminate.type is missing");
    double eta = rule.number("eta").orElse(3.0);
    Require.that(eta > 1, "early_terminate.eta must be above 1");
    // W&B too goes by max_iter where both are given.
    DoubleStream bands =
        rule.has("max_iter") && (rule.has("s") || !rule.has("min_iter"))
            ? DoubleStream.iterate(
                    rule.count("max_iter").orElseThrow() / eta,
                    band -> band >= 1,
                    band -> band / eta)
                .limit(Math.min(100, rule.count("s").orElseThrow(() -> rule.missing("s"))))
            : DoubleStream.iterate(
                    rule.count("min_iter").orElseThrow(() -> rule.missing("min_iter")),
                    band -> band * eta)
                .limit(100);
    List<Integer> reports = bands.mapToObj(band -> (int) band).toList();
    Require.that(!reports.isEmpty(), "early_terminate.max_iter must be at least eta");
    return new Hyperband(
        reports, eta, rule.oneOf("strict", "true", "false").map(Boolean::valueOf).orElse(true));
  }

  private static RunSpec withCommand(RunSpec template, Mapping file) {
    if (!file.has("command") && !file.has("program")) {
      Require.that(
          !template.command().isEmpty()
              || !template.args().isEmpty()
              || template.manifest().isPresent(),
          "it needs a program or a command, since the template has neither");
      return template;
    }
    List<String> command =
        file.list("command")
            .map(
                words ->
                    words.stream()
                        .map(
                            word -> {
                              Require.that(
                                  word instanceof String,
                                  "each entry of command must be one word, not "
                                      + word
                                      + ". Put it in quotes");
                              return word.toString();
                            })
                        .toList())
            .orElse(DEFAULT_COMMAND);
    int script = Shell.scriptIndex(command);
    return template.toBuilder()
        .command(
            IntStream.range(0, command.size())
                .mapToObj(i -> fill(command.get(i), i == script, template, file))
                .toList())
        .args(List.of())
        .build();
  }

  /** Fills the macros that are the same in every trial. */
  private static String fill(String word, boolean isScript, RunSpec template, Mapping file) {
    Require.that(
        isScript
            || !Placeholder.PATTERN.matcher(word).matches()
            || MACRO.matcher(word).matches()
            || FILLED_IN_TRIALS.matcher(word).matches(),
        "command has the macro " + word + ", which is not supported");
    return MACRO
        .matcher(word)
        .replaceAll(
            found -> {
              String value =
                  switch (found.group(1)) {
                    case "env" -> "env"; // by the PATH, since not every image has it in /usr/bin
                    case "interpreter" -> "python";
                    case "program" ->
                        file.text("program").orElseThrow(() -> file.missing("program"));
                    default -> template.env().get(found.group(1).substring("envvar:".length()));
                  };
              if (value == null) {
                throw new IllegalArgumentException(
                    found.group() + " names none of the template's env variables");
              }
              return Matcher.quoteReplacement(
                  isScript ? Shell.escape(value, word, found.start()) : value);
            });
  }
}
