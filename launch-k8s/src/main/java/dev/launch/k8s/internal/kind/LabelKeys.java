package dev.launch.k8s.internal.kind;

/** The labels and annotations by which runs are found again. A stored format: never rename one. */
public final class LabelKeys {
  public static final String PREFIX = "launch.dev/";

  /** Label on workloads, pods and side objects. */
  public static final String OWNER = PREFIX + "owner";

  /** On workloads and side objects: as a label the id's hash, and as an annotation the id. */
  public static final String ID = PREFIX + "id";

  /** Label that ties pods to their workload, for every kind but Job, whose pods carry its UID. */
  public static final String RUN = PREFIX + "run";

  public static final String FORMAT = PREFIX + "format";
  public static final String SPEC_HASH = PREFIX + "spec-hash";
  public static final String SUBMITTED_AT = PREFIX + "submitted-at";
  public static final String START_TIMEOUT = PREFIX + "start-timeout-seconds";
  public static final String CLEAN_UP = PREFIX + "clean-up";

  /** Annotation with the stall timeout, and the patterns for metrics and errors, as JSON. */
  public static final String LOG_SETTINGS = PREFIX + "log-settings";

  /** Annotation with the names of the Secrets that the run owns, with commas between. */
  public static final String SECRETS = PREFIX + "secrets";

  /** Annotation with the other Secrets that its containers get. */
  public static final String USED_SECRETS = PREFIX + "used-secrets";

  /** Annotation on a Job whose failure policy retries pods without counting them. */
  public static final String UNCOUNTED_RETRIES = PREFIX + "uncounted-retries";

  /** Annotation on a gang: how many pods its manifest asks for. */
  public static final String PODS = PREFIX + "pods";

  /** Annotation with the name of the ConfigMap that owns those with the run's code. */
  public static final String CODE = PREFIX + "code";

  /**
   * As an annotation on a workload, how its output folder is reached. As a label on a pod, the hash
   * of the name of the claim that holds its folders.
   */
  public static final String FILES = PREFIX + "files";

  /**
   * Annotation that comes before the verdict on a stalled run, while its ranks print their stacks.
   */
  public static final String STALL = PREFIX + "stall";

  public static final String VERDICT = PREFIX + "verdict";

  /** Annotation on a pod that we ended because only its sidecars were left. */
  public static final String SIDECARS_STOPPED = PREFIX + "sidecars-stopped";

  /**
   * Annotation on a pod with several containers: the main one's name, or {@link
   * #NO_MAIN_CONTAINER}. It outranks {@link #DEFAULT_CONTAINER}, which a service mesh also sets.
   */
  public static final String MAIN_CONTAINER = PREFIX + "main-container";

  public static final String NO_MAIN_CONTAINER = "*";

  public static final String DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container";
  public static final String JOB_UID = "batch.kubernetes.io/controller-uid";
  public static final String QUEUE = "kueue.x-k8s.io/queue-name";

  private LabelKeys() {}
}
