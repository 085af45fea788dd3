package dev.launch.examples;

import dev.launch.Cause;
import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.RenderedRun;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The quick start, and the same for a manifest or a folder. */
final class Submit {

  private Submit() {}

  static boolean quickStart(Invocation call) throws InterruptedException {
    Path examples = Path.of(System.getProperty("launch.root", ".."), "examples").normalize();
    RunSpec.Builder spec =
        RunSpec.builder()
            .name("quick-start")
            .image("busybox:1.36")
            .code(Code.directory(examples.resolve("quick-start")))
            .command("sh", "train.sh")
            .outputFolder("output");
    return submitAndWait(
        call,
        call.runnerOrProcess(examples.resolve("target/files")),
        call.withClaim(spec).build(),
        call.option("out").map(Path::of).orElse(examples.resolve("target/model")));
  }

  static boolean manifest(Invocation call) throws InterruptedException {
    RunSpec spec = read(call);
    render(spec); // a bad file should not wait for a cluster to start
    String output = spec.outputFolder().orElse("").replaceAll("^.*/(?=.)", "");
    return submitAndWait(call, call.runner(), spec, Path.of(call.option("out").orElse(output)));
  }

  static boolean render(Invocation call) {
    call.print(render(read(call)).toJson());
    return true;
  }

  private static RenderedRun render(RunSpec spec) {
    return KubernetesRunner.builder().filesClaim(Invocation.CLAIM).render(spec);
  }

  private static RunSpec read(Invocation call) {
    return Files.isDirectory(call.file()) ? readFolder(call) : readManifest(call);
  }

  private static RunSpec readFolder(Invocation call) {
    if (call.program().isEmpty()) {
      throw new IllegalArgumentException("A folder needs a command: submit FOLDER -- COMMAND...");
    }
    RunSpec.Builder spec =
        RunSpec.builder()
            .image(call.option("image").orElse("busybox:1.36"))
            .code(Code.directory(call.file()))
            .command(call.program());
    call.number("nodes").ifPresent(spec::nodes);
    call.option("output").ifPresent(path -> call.withClaim(spec).outputFolder(path));
    call.option("namespace").ifPresent(spec::namespace);
    return spec.build();
  }

  private static RunSpec readManifest(Invocation call) {
    if (!call.program().isEmpty() || call.option("output").isPresent()) {
      throw new IllegalArgumentException(
          call.file() + " is not a folder, so it takes no command or --output");
    }
    RunSpec.Builder spec = RunSpec.builder().manifest(call.readFile(3));
    call.option("namespace").ifPresent(spec::namespace);
    return spec.build();
  }

  private static boolean submitAndWait(Invocation call, Runner runner, RunSpec spec, Path target)
      throws InterruptedException {
    try (runner) {
      SubmittedRun run = runner.submit(spec);
      call.say("Submitted " + run.id());
      AtomicReference<String> shown = new AtomicReference<>("");
      CountDownLatch allShown = new CountDownLatch(1);
      runner
          .monitor()
          .subscribe(
              run,
              (same, status) -> {
                if (status.state().isFinal()) {
                  allShown.countDown();
                } else if (!shown.getAndSet(status.toString()).equals(status.toString())) {
                  call.say(status.toString());
                }
              });
      try (Stream<LogLine> lines = run.followLogs()) {
        lines.forEach(line -> call.say("  " + line.text()));
      } catch (LaunchException e) {
        call.say("No logs: " + e.getMessage());
      }
      RunStatus status = run.await();
      allShown.await();
      status.warnings().forEach(warning -> call.say("Warning: " + warning));
      if (spec.outputFolder().isPresent() && status.state() == RunState.FINISHED) {
        call.say("Downloading " + spec.outputFolder().get() + " to " + target.toAbsolutePath());
        run.files().download(target, call.progressBar());
      }
      call.say(status.toString());
      call.result(
          new Result(
              run.id(),
              run.ref().toString(),
              status.state(),
              status.cause().map(Cause::name).orElse(null),
              status.exitCode().stream().boxed().findAny().orElse(null),
              status.message(),
              status.warnings()));
      return status.state() == RunState.FINISHED;
    }
  }

  private record Result(
      String id,
      String ref,
      RunState state,
      @Nullable String cause,
      @Nullable Integer exitCode,
      String message,
      List<String> warnings) {}
}
