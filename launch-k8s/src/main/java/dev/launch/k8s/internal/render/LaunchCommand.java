package dev.launch.k8s.internal.render;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.launch.internal.text.Shell;
import dev.launch.k8s.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Tells a container's launcher what no env variable can. The words are as Kubernetes takes them, so
 * {@code $(NAME)} is a variable's value, and {@code $$} a dollar sign.
 */
record LaunchCommand(JsonObject main) {
  /** Matches it after any wrapper, such as {@code env} or {@code timeout}, but not in a message. */
  private static final Pattern ACCELERATE_IN_SCRIPT =
      Pattern.compile(
          "(?m)((?:^|[;&|(])(?![ \\t]*+(?:echo|printf)\\b)[^;&|(#\\n]*?"
              + "(?<![\\w.-])accelerate(?:[ \\t]++|-|\\.commands\\.)launch)(?=\\s)");

  /** accelerate refuses {@code --cpu} beside any of these. */
  private static final Pattern CHOOSES_DEVICES =
      Pattern.compile("--(multi.gpu|tpu|use.deepspeed|use.fsdp)\\b");

  /**
   * Runs torchrun with a longer wait after SIGTERM. Before PyTorch 2.12 that is 30 s, and no
   * setting changes it.
   */
  private static final String PATIENT_TORCHRUN =
      """
      import os, runpy, sys
      sys.path[:] = filter(None, sys.path)
      from torch.distributed.elastic.multiprocessing.api import PContext
      from torch.distributed.launcher.api import LaunchConfig
      if not hasattr(LaunchConfig, "shutdown_timeout"):
          close, grace = PContext.close, int(os.environ["TORCH_ELASTIC_SHUTDOWN_TIMEOUT"])
          PContext.close = lambda self, death_sig=None, timeout=30: close(self, death_sig, grace if death_sig else timeout)
      del sys.argv[0]
      runpy.run_path(sys.argv[0], run_name="__main__")
      """;

  /**
   * Finds torchrun's Python. Its first line names that, unless conda or pip has written a script
   * that starts the one beside it. Any other torchrun is run as it is.
   */
  private static final String START_TORCHRUN =
      """
      file=$(command -v "$0") && { read -r first; read -r second; } <"$file"
      case $first in '#!'*python*) python=${first#??};; *) python=;; esac
      case $second in "'''exec'"*) python=${file%%/*}/python;; esac
      [ -z "$python" ] || exec $python -c %s "$file" "$@"
      exec "$0" "$@\""""
          .formatted(Shell.word(PATIENT_TORCHRUN));

  private List<String> words() {
    return Stream.concat(Json.texts(main, "command").stream(), Json.texts(main, "args").stream())
        .toList();
  }

  /** Replaces the word at a place in the command and the arguments together. */
  private void replace(int index, List<String> words) {
    int inCommand = Json.texts(main, "command").size();
    JsonArray list = Json.ensureArray(main, index < inCommand ? "command" : "args");
    int at = index < inCommand ? index : index - inCommand;
    list.remove(at);
    list.asList().addAll(at, words.stream().map(JsonPrimitive::new).toList());
  }

  private void change(int index, UnaryOperator<String> change) {
    String word = words().get(index);
    if (!change.apply(word).equals(word)) {
      replace(index, List.of(change.apply(word)));
    }
  }

  private static boolean isProgram(String word, String regex) {
    return word.substring(word.lastIndexOf('/') + 1).matches(regex);
  }

  boolean isPlainPython() {
    List<String> words = words();
    return !words.isEmpty() && isProgram(words.get(0), "python[\\d.]*") && !words.contains("-m");
  }

  /** Fills <code>${node_rank}</code> and its like, unless the run has its own of that name. */
  void fillPlaceholders(int nodes, Set<String> variables) {
    List<String> words = words();
    int script = Shell.scriptIndex(words);
    Map.of(
            "node_rank", "$(NODE_RANK)",
            "nodes", Integer.toString(nodes),
            "master_addr", "$(MASTER_ADDR)",
            "master_port", "$(MASTER_PORT)")
        .forEach(
            (name, value) -> {
              if (variables.contains(name) || EnvList.valueOf(main, name) != null) {
                return;
              }
              for (int index = 0; index < words.size(); index++) {
                if (index != script
                    || !Shell.setsVariable(words.get(index).replace("$$", "$"), name, name)) {
                  change(
                      index,
                      word ->
                          word.replaceAll(
                              "\\$?\\$\\{" + name + "}", Matcher.quoteReplacement(value)));
                }
              }
            });
  }

  /**
   * Gives {@code accelerate launch} this node's place in the run. The options come first, so the
   * user's own win. On CPUs it needs {@code --cpu}, or else it overwrites {@code
   * ACCELERATE_USE_CPU}, and each node trains alone.
   *
   * @return whether the command runs accelerate
   */
  boolean completeAccelerate() {
    List<String> words = words();
    List<String> options =
        new ArrayList<>(
            List.of(
                "--machine_rank=$(NODE_RANK)",
                "--main_process_ip=$(MASTER_ADDR)",
                "--main_process_port=$(MASTER_PORT)"));
    if ("true".equalsIgnoreCase(EnvList.valueOf(main, "ACCELERATE_USE_CPU"))
        && words.stream().noneMatch(CHOOSES_DEVICES.asPredicate())) {
      options.add("--cpu");
    }
    int script = Shell.scriptIndex(words);
    if (script >= 0) {
      String added = "$1 " + Matcher.quoteReplacement(String.join(" ", options));
      change(script, text -> ACCELERATE_IN_SCRIPT.matcher(text).replaceAll(added));
      return !words().equals(words);
    }
    for (int index = 0; index < words.size(); index++) {
      String word = words.get(index);
      if (isProgram(word, "accelerate(-|\\.commands\\.)launch")
          || (word.equals("launch")
              && index > 0
              && isProgram(words.get(index - 1), "accelerate"))) {
        options.add(0, word);
        replace(index, options);
        return true;
      }
    }
    return false;
  }

  /** Has any torchrun wait for {@code TORCH_ELASTIC_SHUTDOWN_TIMEOUT}. The image needs a shell. */
  void makeTorchrunPatient() {
    List<String> command = Json.texts(main, "command");
    if (!command.isEmpty() && isProgram(command.get(0), "torchrun")) {
      replace(0, List.of("sh", "-c", Placeholders.literal(START_TORCHRUN), command.get(0)));
    }
  }
}
