package dev.launch.k8s.operators;

import dev.launch.k8s.status.WorkloadKind;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One kind as the suite submits it: a leader and a worker, whose programs wait to be told what to
 * do.
 *
 * @param spec the workload's spec, in which LEADER and WORKER stand for pod templates
 * @param workerPod matches the name of the pod that meets with trouble
 * @param refused the settings that this kind must refuse by name
 */
record Subject(
    WorkloadKind kind, String spec, String container, String workerPod, Set<String> refused) {
  /** Makes a pipe, and runs whatever the test writes to it. */
  static final String PROGRAM =
      "trap 'exit 143' TERM; mkfifo /tmp/pipe; echo hello; cat /tmp/pipe >/tmp/order & wait; . /tmp/order";

  /** An image with Ray, bash and wget, which the cluster must be able to pull. */
  static final String RAY_IMAGE = System.getProperty("launch.rayImage", "rayproject/ray:2.40.0");

  /** An image with Spark and Python, which the cluster must be able to pull. */
  static final String SPARK_IMAGE = System.getProperty("launch.sparkImage", "spark:4.0.1-python3");

  private static final Set<String> OF_PODS =
      Set.of(
          "mainContainer",
          "sharedMemory",
          "mountClaim",
          "nodeSelector",
          "toleration",
          "serviceAccount",
          "priorityClass",
          "pullSecret",
          "registryCredentials",
          "terminationGracePeriod");

  static final List<Subject> ALL =
      List.of(
          kubeflow(WorkloadKind.PYTORCH_JOB, "pytorch", "Master", "pytorch"),
          kubeflow(WorkloadKind.TF_JOB, "tf", "Chief", "tensorflow"),
          kubeflow(WorkloadKind.XGBOOST_JOB, "xgb", "Master", "xgboost"),
          kubeflow(WorkloadKind.PADDLE_JOB, "paddle", "Master", "paddle"),
          new Subject(
              WorkloadKind.JAX_JOB,
              "jaxReplicaSpecs: {Worker: {replicas: 2, template: WORKER}}",
              "jax",
              "worker-1",
              Set.of()),
          kubeflow(WorkloadKind.MPI_JOB_V1, "mpi", "Launcher", "mpi"),
          new Subject(
              WorkloadKind.JOB,
              "completionMode: Indexed, completions: 2, parallelism: 2, template: WORKER",
              "main",
              "-1-\\w{5}$",
              Set.of()),
          new Subject(
              WorkloadKind.JOB_SET,
              "replicatedJobs: [{name: leader, template: {spec: {backoffLimit: 0, template: LEADER}}}, {name: worker, template: {spec: {backoffLimit: 0, template: WORKER}}}]",
              "main",
              "worker-0",
              Set.of("timeLimit")),
          new Subject(
              WorkloadKind.TRAIN_JOB,
              "runtimeRef: {name: suite, kind: TrainingRuntime}, trainer: {numNodes: 2, image: 'busybox:1.36', command: COMMAND}",
              "node",
              "node-0-1",
              with(OF_PODS, "workingDirectory")),
          new Subject(
              WorkloadKind.VOLCANO_JOB,
              "schedulerName: volcano, policies: [{event: PodFailed, action: TerminateJob}], tasks: [{name: leader, replicas: 1, template: LEADER}, {name: worker, replicas: 1, template: WORKER}]",
              "main",
              "worker-0",
              Set.of("timeLimit")),
          new Subject(
              WorkloadKind.MPI_JOB_V2,
              "runPolicy: {backoffLimit: 0}, mpiReplicaSpecs: {Launcher: {restartPolicy: Never, template: LEADER}, Worker: {replicas: 1, template: WORKER}}",
              "mpi",
              "worker-0",
              Set.of()),
          new Subject(
              WorkloadKind.RAY_JOB,
              "entrypoint: bash /program/run, submitterConfig: {backoffLimit: 0}, rayClusterSpec: {headGroupSpec: {rayStartParams: {num-cpus: '0', object-store-memory: '100000000'}, template: WORKER}}",
              "ray",
              "-head-",
              Set.of()),
          new Subject(
              WorkloadKind.APP_WRAPPER,
              "components: [{template: {apiVersion: batch/v1, kind: Job, metadata: {name: '${run_name}'}, spec: {completionMode: Indexed, completions: 2, parallelism: 2, backoffLimit: 0, template: WORKER}}}]",
              "main",
              "-1-\\w{5}$",
              Set.of("timeLimit")),
          new Subject(
              WorkloadKind.ARGO_WORKFLOW,
              "entrypoint: both, templates: [{name: both, steps: [[{name: a, template: leader}, {name: b, template: worker}]]}, {name: leader, container: CONTAINER}, {name: worker, nodeSelector: SELECTOR, container: CONTAINER}]",
              "main",
              "-worker-",
              OF_PODS),
          new Subject(
              WorkloadKind.SPARK_APPLICATION,
              "type: Python, mode: cluster, sparkVersion: 4.0.1, image: '"
                  + SPARK_IMAGE
                  + "', mainApplicationFile: 'local:///program/run.py', volumes: [{name: program, configMap: {name: program}}], driver: {coreRequest: 10m, memory: 512m, terminationGracePeriodSeconds: 2, nodeSelector: SELECTOR, volumeMounts: [{name: program, mountPath: /program}]}, executor: {instances: 1}",
              "spark-kubernetes-driver",
              "-driver$",
              with(with(OF_PODS, "timeLimit"), "workingDirectory")));

  private static Subject kubeflow(
      WorkloadKind kind, String prefix, String leader, String container) {
    return new Subject(
        kind,
        "%sReplicaSpecs: {%s: {replicas: 1, restartPolicy: Never, template: LEADER}, Worker: {replicas: 1, restartPolicy: Never, template: WORKER}}"
            .formatted(prefix, leader),
        container,
        "worker-0",
        Set.of());
  }

  private static Set<String> with(Set<String> names, String more) {
    return Stream.concat(names.stream(), Stream.of(more)).collect(Collectors.toSet());
  }

  boolean is(WorkloadKind... kinds) {
    return List.of(kinds).contains(kind);
  }

  /** Returns whether it is an MPIJob, whose workers only serve the launcher. */
  boolean isMpi() {
    return kind.kind().equals("MPIJob");
  }

  boolean worksWithKueue() {
    return !is(
        WorkloadKind.VOLCANO_JOB,
        WorkloadKind.ARGO_WORKFLOW,
        WorkloadKind.MPI_JOB_V1,
        WorkloadKind.SPARK_APPLICATION);
  }

  /**
   * Returns how many pods run the program. A Ray job runs on its head alone, and a Spark
   * application on its driver.
   */
  int programs() {
    return is(WorkloadKind.RAY_JOB, WorkloadKind.SPARK_APPLICATION) ? 1 : 2;
  }

  /**
   * Returns the manifest. Unless it {@code fits}, the worker asks for a node that no cluster has.
   */
  String manifest(boolean fits) {
    String annotations =
        is(WorkloadKind.APP_WRAPPER)
            ? "workload.codeflare.dev.appwrapper/retryLimit: '0', workload.codeflare.dev.appwrapper/failureGracePeriodDuration: 1s"
            : "";
    String workload =
        "--- {apiVersion: %s, kind: %s, metadata: {annotations: {%s}}, spec: {%s}}"
            .formatted(kind.apiVersion(), kind.kind(), annotations, fill(spec, fits));
    String files =
        "{run: \""
            + PROGRAM
            + "\", run.py: \"import os, sys; os.execvp('sh', ['sh', '/program/run'] + sys.argv[1:])\"}";
    return programs() == 1
        ? workload
            + "\n--- {apiVersion: v1, kind: ConfigMap, metadata: {name: program}, data: "
            + files
            + "}"
        : workload;
  }

  /** Returns the runtime that a TrainJob refers to. */
  String trainingRuntime(boolean fits) {
    return fill(
        "{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainingRuntime, metadata: {name: suite}, spec: {mlPolicy: {numNodes: 1, torch: {}}, template: {spec: {replicatedJobs: [{name: node, template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}, spec: {backoffLimit: 0, template: WORKER}}}]}}}}",
        fits);
  }

  private String fill(String text, boolean fits) {
    String pod =
        is(WorkloadKind.RAY_JOB)
            ? "{spec: {terminationGracePeriodSeconds: 2, nodeSelector: SELECTOR, volumes: [{name: program, configMap: {name: program}}], containers: [{name: ray, image: '"
                + RAY_IMAGE
                + "', volumeMounts: [{name: program, mountPath: /program}], resources: {requests: {cpu: 10m, memory: 200Mi}, limits: {memory: 1500Mi}}}]}}"
            : "{spec: {restartPolicy: Never, terminationGracePeriodSeconds: 2, nodeSelector: SELECTOR, containers: [CONTAINER]}}";
    return text.replace("LEADER", pod.replace("SELECTOR", "{}"))
        .replace("WORKER", pod)
        .replace("SELECTOR", fits ? "{}" : "{example.com/absent: 'true'}")
        .replace(
            "CONTAINER",
            "{name: "
                + container
                + ", image: 'busybox:1.36', command: COMMAND, resources: {requests: {cpu: 10m}, limits: {memory: 96Mi}}}")
        .replace("COMMAND", "[sh, -c, \"" + PROGRAM + "\"]");
  }

  @Override
  public String toString() {
    return kind == WorkloadKind.VOLCANO_JOB
        ? "VolcanoJob"
        : kind.kind() + (kind == WorkloadKind.MPI_JOB_V1 ? "V1" : "");
  }
}
