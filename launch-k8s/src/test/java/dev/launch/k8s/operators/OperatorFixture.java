package dev.launch.k8s.operators;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.ClusterFixture;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.status.WorkloadKind;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.spi.ForwardingRun;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * Submits a {@link Subject} under its real operator with only the Role of the docs, and tells its
 * pods what to do.
 */
abstract class OperatorFixture extends ClusterFixture {
  /**
   * Set this property to a folder to record the streams that {@code OperatorTracesTest} replays.
   */
  private static final String RECORD_TO = System.getProperty("launch.recordTraces");

  /**
   * Set this property to a regular expression to run only some cases, such as {@code PyTorchJob.*}.
   */
  private static final String ONLY = System.getProperty("launch.only", ".*");

  /** A kind, and whether Kueue admits it. */
  record Case(Subject subject, boolean queued) {
    @Override
    public String toString() {
      return subject + (queued ? "-kueue" : "");
    }
  }

  Subject subject;
  boolean queued;
  Runner runner;
  SubmittedRun run;
  final List<RunState> states = new CopyOnWriteArrayList<>();
  private Recorder recorder;
  private String trace;

  /** An operator would replace the pods of a workload that is left. */
  @Override
  protected boolean goesWithTheCluster(TestCluster cluster) {
    return false;
  }

  /** Returns the cases whose operators the cluster has. */
  static Stream<Case> cases(TestCluster cluster) {
    try (Api api = new Api(cluster.client(), PATIENCE)) {
      Discovery discovery = new Discovery(api);
      boolean kueue = discovery.kueueWorkloads() != null;
      return Subject.ALL.stream()
          .filter(
              subject -> discovery.find(subject.kind().apiVersion(), subject.kind().kind()) != null)
          .flatMap(subject -> Stream.of(new Case(subject, false), new Case(subject, true)))
          .filter(
              one ->
                  one.queued()
                      ? kueue && one.subject().worksWithKueue()
                      : !one.subject().is(WorkloadKind.JOB))
          .filter(one -> one.toString().matches(ONLY))
          .toList()
          .stream();
    }
  }

  /** Prepares the namespace, and starts the spec. */
  RunSpec.Builder spec(Case chosen, String scenario, boolean fits) {
    subject = chosen.subject();
    queued = chosen.queued();
    trace = chosen + "-" + scenario;
    runner = runner();
    RunSpec.Builder spec = RunSpec.builder().id("train").manifest(subject.manifest(fits));
    if (subject.is(WorkloadKind.TRAIN_JOB)) {
      create(subject.trainingRuntime(fits));
    }
    if (subject.is(WorkloadKind.ARGO_WORKFLOW)) {
      // Argo's own sidecar reports each step's result as the pod's service account.
      create(
          "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: executor}, rules: [{apiGroups: [argoproj.io], resources: [workflowtaskresults], verbs: [create, patch]}]}");
      create(
          "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: executor}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: executor}, subjects: [{kind: ServiceAccount, name: default}]}");
    }
    return queued ? spec.kueueQueue(createQueue()) : spec;
  }

  RunSpec.Builder spec(Case chosen, String scenario) {
    return spec(chosen, scenario, true);
  }

  /** Makes a queue with room for one run, in which a higher priority preempts. */
  private String createQueue() {
    String name = namespace.name();
    createKueueObject("ResourceFlavor", "spec: {}");
    createKueueObject(
        "ClusterQueue",
        "spec: {namespaceSelector: {}, preemption: {withinClusterQueue: LowerPriority}, resourceGroups: [{coveredResources: [cpu, memory], flavors: [{name: %s, resources: [{name: cpu, nominalQuota: 4}, {name: memory, nominalQuota: 64Gi}]}]}]}"
            .formatted(name));
    createKueueObject("LocalQueue", "spec: {clusterQueue: " + name + "}");
    return name;
  }

  void createKueueObject(String kind, String body) {
    create(
        "{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}"
            .formatted(kueueVersion(), kind, namespace.name(), body));
    closing(() -> delete(path(kueueVersion(), kind, namespace.name())));
  }

  private String kueueVersion() {
    return new Discovery(admin).kueueWorkloads().apiVersion();
  }

  void submit(RunSpec.Builder spec) {
    if (RECORD_TO != null) {
      Discovery discovery = new Discovery(admin);
      recorder = closing(new Recorder());
      recorder.watch(
          namespace,
          discovery.require(subject.kind().apiVersion(), subject.kind().kind()),
          subject.kind().kind());
      recorder.watch(namespace, Resource.PODS, "Pod");
      recorder.watch(namespace, Resource.EVENTS, "Event");
      if (queued) {
        recorder.watch(namespace, discovery.kueueWorkloads(), "Workload");
      }
      closing(() -> recorder.write(Path.of(RECORD_TO, trace + ".jsonl.gz"), subject.kind().kind()));
    }
    run = runner.submit(spec.build());
    closing(
        () -> admin.call("DELETE", pathOf(run), Map.of("propagationPolicy", "Background"), null));
    runner.monitor().subscribe(run, (same, status) -> states.add(status.state()));
  }

  /** Waits until the program runs in all its pods, and returns their names, the worker's last. */
  List<String> awaitPrograms() {
    List<String> names = new ArrayList<>();
    eventually(
        () -> {
          names.clear();
          run.status().pods().stream()
              .filter(
                  pod ->
                      pod.isRunning()
                          && pod.phase().equals("Running")
                          && (subject.programs() > 1 || isWorker(pod.name())))
              .map(PodSummary::name)
              .sorted(Comparator.comparing(this::isWorker))
              .forEach(names::add);
          assertThat(
                  run.status().state().isFinal()
                      || (run.status().state() == RunState.RUNNING
                          && names.size() == subject.programs()))
              .as("%s with %s", run.status(), run.status().pods())
              .isTrue();
        });
    assertThat(run.status().state()).as(run.status().toString()).isEqualTo(RunState.RUNNING);
    return names;
  }

  private boolean isWorker(String pod) {
    return Pattern.compile(subject.workerPod()).matcher(pod).find();
  }

  /**
   * Has a pod's program run a script. The pod may end before it can answer, so the caller checks
   * the effect.
   */
  void order(String pod, String script) {
    try {
      namespace
          .cluster()
          .kubectl(
              "exec",
              "--namespace",
              namespace.name(),
              pod,
              "--container",
              subject.container(),
              "--",
              "sh",
              "-c",
              "until [ -p /tmp/pipe ]; do sleep 0.2; done; echo \"$0\" >/tmp/pipe",
              script);
    } catch (IllegalStateException e) {
      LoggerFactory.getLogger(OperatorFixture.class).debug("No answer from {}", pod, e);
    }
  }

  /** Lets the work succeed. An MPI worker never ends by itself. */
  void finish(List<String> pods, String script) {
    for (int index = subject.isMpi() ? 0 : pods.size() - 1; index >= 0; index--) {
      order(pods.get(index), script);
    }
  }

  /**
   * Does something to the worker, and then has the leader fail for want of it, as a real rank does.
   */
  void loseWorker(Consumer<String> trouble) {
    List<String> pods = awaitPrograms();
    String worker = pods.get(pods.size() - 1);
    String uid = Json.text(admin.get(path("v1", "Pod", worker)).body(), "metadata.uid");
    trouble.accept(worker);
    if (pods.size() > 1) {
      eventually(
          () -> {
            JsonObject now = admin.get(path("v1", "Pod", worker)).body();
            assertThat(
                    !Json.text(now, "metadata.uid").equals(uid)
                        || Json.text(now, "status.phase").equals("Failed"))
                .as("%s to end", worker)
                .isTrue();
          });
      order(pods.get(0), "sleep 1; exit 1");
    }
  }

  /** Returns the run as if it had only this pod, for the kit's ways to disturb a run. */
  SubmittedRun only(String pod) {
    return new ForwardingRun(run) {
      @Override
      public RunStatus status() {
        return RunStatus.builder(RunState.RUNNING)
            .pods(List.of(PodSummary.builder(pod, "Running").running(true).build()))
            .build();
      }
    };
  }

  /**
   * Checks the verdict, that nothing runs on after it, and that a runner which comes later gets the
   * same.
   */
  RunStatus ends(RunState state, Cause cause) throws Exception {
    RunStatus status = assertEnds(run, state, cause);
    assertThat(pods())
        .as("pods that run on")
        .noneMatch(pod -> Json.text(pod, "status.phase").equals("Running"));
    assertThat(assertEnds(runner().attach(run.ref()).orElseThrow(), state, cause).message())
        .isEqualTo(status.message());
    return status;
  }
}
