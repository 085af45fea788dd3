package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.agent.RunQueue;
import dev.launch.support.Jvms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Input that is small, or within the limit on size, and still costly to take in. */
class InputLimitsTest {
  private static final String JOB = "apiVersion: batch/v1\nkind: Job\nspec: {template: {}}\n";

  private static Object render(RunSpec.Builder spec) {
    return KubernetesRunner.builder().render(spec.image("i").build());
  }

  private static Object render(String manifest) {
    return render(RunSpec.builder().manifest(manifest));
  }

  private static String aliasBomb() {
    return IntStream.range(0, 9)
        .mapToObj(n -> "a" + (n + 1) + ": &a" + (n + 1) + " [" + ("*a" + n + ",").repeat(9) + "]\n")
        .collect(Collectors.joining("", "a0: &a0 {}\n", ""));
  }

  private static Object kubeconfig(String text) throws IOException {
    Path file = Files.writeString(Files.createTempFile("kubeconfig", ".yaml"), text);
    try {
      return KubernetesRunner.builder().kubeconfig(file).build();
    } finally {
      Files.delete(file);
    }
  }

  enum Input {
    ALIAS_BOMB("100000 keys and values", () -> render(JOB + aliasBomb())),
    QUEUED_ALIAS_BOMB(
        "100000 keys and values",
        () ->
            RunQueue.inMemory()
                .enqueue(RunSpec.builder().manifest("kind: Secret\n" + aliasBomb()).build())),
    LONG_LIST("100000 keys and values", () -> render(JOB + "a: [" + "a,".repeat(1_500_000) + "]")),
    LONG_JSON_LIST(
        "100000 keys and values", () -> render("{\"a\": [" + "{},".repeat(1_000_000) + "{}]}")),
    MANY_DOCUMENTS("100000 keys and values", () -> render("--- {}\n".repeat(400_000))),
    LARGEST_ALLOWED("taken", () -> render(JOB + "a: [" + "{a: b},".repeat(33_000) + "]")),
    LONGEST_TEXT("taken", () -> render(JOB + "a: " + "a".repeat(3_000_000))),
    REPEATED_VARIABLE(
        "3 MiB",
        () ->
            render(
                RunSpec.builder()
                    .manifest(JOB + "a: '" + "${v}".repeat(50_000) + "'")
                    .variable("v", "v".repeat(100_000)))),
    REPEATED_SETTING(
        "3 MiB",
        () ->
            render(
                RunSpec.builder()
                    .env("A", "$".repeat(100_000))
                    .manifest(
                        "{apiVersion: argoproj.io/v1alpha1, kind: Workflow, spec: {templates: ["
                            + "{container: {}},".repeat(20_000)
                            + "]}}"))),
    RECURSIVE_KUBECONFIG("deeper than 100", () -> kubeconfig("users: &a [*a]")),
    KUBECONFIG_BOMB("100000 keys and values", () -> kubeconfig(aliasBomb())),
    LONG_QUANTITY("64 characters", () -> RunSpec.builder().memory("1".repeat(10_000) + "x")),
    LONG_NAME("4096 characters", () -> render(RunSpec.builder().name("${".repeat(5000)))),
    LONG_NAME_IN_MANIFEST(
        "4096 characters", () -> render(JOB + "metadata: {name: '" + "${".repeat(100_000) + "'}")),
    LONG_API_VERSION(
        "no workload", () -> render("kind: A\napiVersion: apps/" + "a".repeat(200_000)));

    private final String says;

    @SuppressWarnings("ImmutableEnumChecker") // no lambda here has state
    private final Callable<Object> attempt;

    Input(String says, Callable<Object> attempt) {
      this.says = says;
      this.attempt = attempt;
    }
  }

  static final class Capped {
    public static void main(String[] args) throws Exception {
      try {
        Input.valueOf(args[0]).attempt.call();
        System.out.println("taken");
      } catch (LaunchException | IllegalArgumentException e) {
        System.out.println(e.getMessage());
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  @Execution(ExecutionMode.SAME_THREAD)
  void isRefusedByItsLimitOrTakenWithLittleMemoryAndWork(Input input) {
    // SnakeYAML copies its buffer as a word grows, so a word of 3 MB takes it several seconds.
    int seconds = input == Input.LONGEST_TEXT ? 60 : 10;
    assertThat(Jvms.runCapped(Capped.class, 128, seconds, input.name())).contains(input.says);
  }
}
