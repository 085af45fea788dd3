package dev.launch.k8s.internal.kind;

import static dev.launch.k8s.internal.kind.Trait.COMMANDS;
import static dev.launch.k8s.internal.kind.Trait.GANG;
import static dev.launch.k8s.internal.kind.Trait.MAIN_DECIDES;
import static dev.launch.k8s.internal.kind.Trait.OPAQUE;
import static dev.launch.k8s.internal.kind.Trait.RAY_CLUSTER;

import java.util.List;
import java.util.Map;

/** The built-in kinds. Name lengths leave room for what each operator appends. */
public final class Kinds {
  private static final String SUSPEND = "spec.suspend";
  private static final String DEADLINE = "spec.activeDeadlineSeconds";

  public static final Kind JOB =
      new Kind("batch/v1", "Job")
          .podTemplates("spec.template")
          .maxNameLength(57)
          .table(Tables.JOB)
          .suspendField(SUSPEND)
          // A suspended Job has no deadline, and so no TTL. At 0 it fails before it makes a pod.
          .stopPatch("{\"spec\": {\"activeDeadlineSeconds\": 0, \"suspend\": false}}")
          .timeLimitField(DEADLINE)
          .with(MAIN_DECIDES);

  public static final Kind PYTORCH_JOB = kubeflow("PyTorchJob", "pytorch", "pytorch");
  public static final Kind TF_JOB = kubeflow("TFJob", "tf", "tensorflow");
  public static final Kind XGBOOST_JOB = kubeflow("XGBoostJob", "xgb", "xgboost");
  public static final Kind PADDLE_JOB = kubeflow("PaddleJob", "paddle", "paddle");
  public static final Kind JAX_JOB = kubeflow("JAXJob", "jax", "jax");
  public static final Kind MPI_JOB_V1 = kubeflow("MPIJob", "mpi", "");

  public static final Kind MPI_JOB_V2 =
      withRunPolicy(new Kind("kubeflow.org/v2beta1", "MPIJob"), "mpi")
          .table(Tables.MPI_V2)
          .defaults(Map.of("spec.runPolicy.cleanPodPolicy", "Running"));

  public static final Kind TRAIN_JOB =
      new Kind("trainer.kubeflow.org/v1alpha1", "TrainJob")
          .bareContainers("spec.trainer")
          .podLabel("jobset.sigs.k8s.io/jobset-name")
          .mainContainer("node")
          .maxNameLength(32)
          .table(Tables.LIKE_JOB)
          .suspendField(SUSPEND)
          .timeLimitField(DEADLINE)
          .with(GANG, OPAQUE);

  public static final Kind JOB_SET =
      new Kind("jobset.x-k8s.io/v1alpha2", "JobSet")
          .podTemplates("spec.replicatedJobs.*.template.spec.template")
          .maxNameLength(32)
          .table(Tables.JOB_SET)
          .suspendField(SUSPEND)
          .with(GANG);

  public static final Kind VOLCANO_JOB =
      new Kind("batch.volcano.sh/v1alpha1", "Job")
          .podTemplates("spec.tasks.*.template")
          .table(Tables.VOLCANO)
          .with(GANG, COMMANDS);

  public static final Kind RAY_JOB =
      new Kind("ray.io/v1", "RayJob")
          .podTemplates(
              "spec.rayClusterSpec.headGroupSpec.template",
              "spec.rayClusterSpec.workerGroupSpecs.*.template",
              "spec.submitterPodTemplate")
          .podLabel("ray.io/originated-from-cr-name")
          .maxNameLength(47)
          .table(Tables.RAY)
          .suspendField(SUSPEND)
          .timeLimitField(DEADLINE)
          .with(RAY_CLUSTER, OPAQUE);

  public static final Kind SPARK_APPLICATION =
      new Kind("sparkoperator.k8s.io/v1beta2", "SparkApplication")
          .bareContainers("spec.driver", "spec.executor")
          .podMetadata("spec.driver", "spec.executor")
          .maxNameLength(47)
          .table(Tables.SPARK)
          .suspendField(SUSPEND)
          .with(OPAQUE);

  /** Its own suspend field leaves running pods going, so it is not offered as ours. */
  public static final Kind ARGO_WORKFLOW =
      new Kind("argoproj.io/v1alpha1", "Workflow")
          .bareContainers("spec.templates.*.container", "spec.templates.*.script")
          .podMetadata("spec.podMetadata")
          .mainContainer("main")
          .maxNameLength(57)
          .table(Tables.ARGO)
          .stopPatch("{\"spec\": {\"shutdown\": \"Terminate\", \"suspend\": null}}")
          .timeLimitField(DEADLINE)
          .with(OPAQUE);

  public static final Kind APP_WRAPPER =
      new Kind("workload.codeflare.dev/v1beta2", "AppWrapper")
          .table(Tables.APP_WRAPPER)
          .suspendField(SUSPEND)
          .with(GANG, OPAQUE);

  public static final Kind RUNAI_JOB =
      new Kind("run.ai/v1", "RunaiJob")
          .podTemplates("spec.template")
          .maxNameLength(57)
          .table(Tables.LIKE_JOB)
          .suspendField(SUSPEND)
          .timeLimitField(DEADLINE);

  public static final List<Kind> BUILT_IN =
      List.of(
          JOB,
          PYTORCH_JOB,
          TF_JOB,
          XGBOOST_JOB,
          PADDLE_JOB,
          JAX_JOB,
          MPI_JOB_V1,
          MPI_JOB_V2,
          TRAIN_JOB,
          JOB_SET,
          VOLCANO_JOB,
          RAY_JOB,
          SPARK_APPLICATION,
          ARGO_WORKFLOW,
          APP_WRAPPER,
          RUNAI_JOB);

  private Kinds() {}

  private static Kind kubeflow(String kind, String replicaPrefix, String container) {
    return withRunPolicy(new Kind("kubeflow.org/v1", kind), replicaPrefix)
        .mainContainer(container)
        .table(Tables.KUBEFLOW)
        .defaults(
            Map.of("spec.runPolicy.cleanPodPolicy", "Running", "spec.runPolicy.backoffLimit", 3))
        .with(MAIN_DECIDES);
  }

  private static Kind withRunPolicy(Kind kind, String replicaPrefix) {
    return kind.podTemplates("spec." + replicaPrefix + "ReplicaSpecs.*.template")
        .maxNameLength(48)
        .suspendField("spec.runPolicy.suspend")
        .timeLimitField("spec.runPolicy.activeDeadlineSeconds")
        .with(GANG);
  }
}
