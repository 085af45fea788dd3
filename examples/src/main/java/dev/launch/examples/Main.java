package dev.launch.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.LaunchException;
import dev.launch.examples.soak.Soak;
import dev.launch.k8s.testing.TestCluster;
import java.io.IOException;
import java.io.PrintStream;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Runs one example. */
public final class Main {
  private static final String USAGE =
      """
      usage: examples/run.sh [COMMAND] [OPTIONS]

        (none)        run a small folder of code, show its logs and states, and download its model
        submit FILE   run a manifest; exits 0 only on FINISHED
        submit FOLDER -- COMMAND...   run a folder of code   [--image busybox:1.36] [--nodes N]
                      and download what it writes to NAME:   --output NAME [--out DIR] [--claim NAME]
        render FILE   print what would be sent; needs no cluster
        train         PyTorch on two nodes, through an eviction   [--image NAME] [--claim NAME]
        sweep         a sweep of 12 trials, one of which is evicted and resumes
        sweep FILE    a W&B sweep file, with its folder   [--image NAME] [--workers 4] [--out DIR]
                      as the code. To survive a restart:  --jdbc URL [--id NAME]
        queue list    a queue's newest items              --jdbc URL [FILTERS] [--limit 50] [--after ID]
        queue show ID, queue retry ID                     --jdbc URL
        queue logs ID                                     --jdbc URL --logs DIR [--attempt N]
        queue cancel ID                                   --jdbc URL [--reason TEXT]
        queue usage   GPU-hours and core-hours            --jdbc URL [FILTERS] [--days 30] [--by LABEL]
        soak          the whole stack under faults        [--runs 200] [--seed 1] [--faults off]
        capacity      what each node has and what is taken
        sample        start-up times of a namespace       --out DIR [--jdbc URL]
        bench         the benchmarks                      [PART...] [--runs 10000]

        --kubeconfig FILE, --context NAME   use this cluster, in place of a throwaway one
        --namespace NAME                    work in this namespace
        --queue NAME, --state A,B, --label KEY=VALUE, --sweep ID   the FILTERS
        --json                              print only JSON on standard output
      """;

  private Main() {}

  public static void main(String[] args) throws Exception {
    System.exit(
        run(
            args,
            new PrintStream(System.out, true, UTF_8),
            new PrintStream(System.err, true, UTF_8)));
  }

  static int run(String[] args, PrintStream out, PrintStream err) throws Exception {
    return run(args, out, err, TestCluster::start);
  }

  static int run(String[] args, PrintStream out, PrintStream err, Supplier<TestCluster> clusters)
      throws Exception {
    if (Stream.of(args).takeWhile(word -> !word.equals("--")).anyMatch("--help"::equals)) {
      out.print(USAGE);
      return 0;
    }
    try (Invocation call = new Invocation(args, out, err, clusters)) {
      boolean succeeded =
          switch (call.command()) {
            case "" -> Submit.quickStart(call);
            case "submit" -> Submit.manifest(call);
            case "render" -> Submit.render(call);
            case "train" -> Train.run(call);
            case "sweep" ->
                call.word(1).isPresent() ? SweepFileExample.run(call) : SweepExample.run(call);
            case "queue" -> QueueCommand.run(call);
            case "soak" -> Soak.run(call);
            case "capacity" -> Insight.capacity(call);
            case "sample" -> Insight.sample(call);
            default ->
                throw new IllegalArgumentException(
                    "Unknown command '" + call.command() + "'\n" + USAGE);
          };
      return succeeded ? 0 : 1;
    } catch (LaunchException
        | IllegalArgumentException
        | IllegalStateException
        | IOException
        | TimeoutException e) {
      err.println("error: " + e.getMessage());
      return 2;
    }
  }
}
