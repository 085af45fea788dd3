package dev.launch.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.Code;
import dev.launch.Metrics;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.agent.Agent;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Real PyTorch from a folder, on two nodes. One rank is evicted, and the run resumes from its
 * checkpoint.
 */
final class Train {
  private static final Path FOLDER =
      Path.of(System.getProperty("launch.root", ".."), "examples", "train");
  private static final int EVICT_AT_STEP = 100;

  private Train() {}

  static boolean run(Invocation call) throws InterruptedException, IOException, TimeoutException {
    RunSpec.Builder spec =
        RunSpec.builder()
            .name("train")
            .image(image(call))
            .code(Code.directory(FOLDER.resolve("model")))
            .nodes(2)
            .command("torchrun", "train.py")
            .outputFolder("checkpoints")
            .stallTimeout(Duration.ofMinutes(5));
    RunQueue queue = RunQueue.inMemory();
    BlockingQueue<SubmittedRun> attempts = new LinkedBlockingQueue<>();
    Set<String> seen = ConcurrentHashMap.newKeySet();
    try (Runner runner = call.runner();
        Agent agent =
            Agent.builder(queue)
                .runner(runner)
                .retryBackoff(Duration.ofSeconds(1), Duration.ofSeconds(10))
                .start()) {
      String id = queue.enqueue(call.withClaim(spec).build()).id();
      runner
          .monitor()
          .subscribe(
              (run, status) -> {
                if (run.id().startsWith(id) && seen.add(run.id())) {
                  attempts.add(run);
                }
              });
      Drain drain = Drain.of(call);
      while (!queue.item(id).orElseThrow().state().isFinal()) {
        SubmittedRun run = attempts.poll(200, MILLISECONDS);
        if (run != null) {
          follow(call, run, seen.size() == 1 ? drain : null);
        }
      }
      QueueItem item = queue.await(id, Duration.ZERO);
      if (item.state() == ItemState.FINISHED) {
        Path target =
            call.option("out").map(Path::of).orElse(FOLDER.resolveSibling("target/checkpoints"));
        call.say("Downloading its checkpoint to " + target.toAbsolutePath().normalize());
        runner.files(item.spec()).download(target, call.progressBar());
      }
      call.say(item + " after " + item.attempt() + " attempts");
      call.result(Map.of("state", item.state(), "attempts", item.attempt()));
      return item.state() == ItemState.FINISHED;
    }
  }

  private static void follow(Invocation call, SubmittedRun run, @Nullable Drain drain)
      throws InterruptedException {
    call.say("Run " + run.id());
    try (Stream<Metrics.Report> reports = run.followMetrics()) {
      reports.forEach(
          report -> {
            Double loss = report.values().get("loss");
            call.say(
                loss == null
                    ? "  " + report.outputs()
                    : String.format(
                        Locale.ROOT, "  step %3d  loss %.4f", report.step().orElse(0), loss));
            if (drain != null && report.step().equals(OptionalLong.of(EVICT_AT_STEP))) {
              String pod = run.status().pods().get(1).name();
              call.say((drain.evict(pod) ? "Evicted " : "Could not evict ") + pod);
            }
          });
    }
    call.say(run.await().toString());
  }

  /**
   * The native test cluster can pull from no registry, so it gets an image that is assembled here.
   */
  private static String image(Invocation call) throws IOException, InterruptedException {
    if (call.option("image").isPresent()
        || call.namesACluster()
        || !call.throwaway().canRestartApiServer()) {
      return call.option("image").orElse("pytorch/pytorch:2.9.0-cuda13.0-cudnn9-runtime");
    }
    call.say("Loading an image with PyTorch, which takes a few minutes the first time ...");
    Process build =
        new ProcessBuilder("bash", FOLDER.resolve("build-image").toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String archive = new String(build.getInputStream().readAllBytes(), UTF_8).strip();
    if (build.waitFor() != 0) {
      throw new IllegalStateException("Cannot assemble an image with PyTorch");
    }
    call.throwaway().loadImage(Path.of(archive));
    return "launch-pytorch:cpu";
  }
}
