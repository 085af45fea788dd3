package dev.launch.k8s.internal.kind;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The built-in kinds. Their name lengths leave room for what each operator appends. */
public final class Kinds {
  private static final List<Adapter> FAMILIES =
      List.of(
          JobAdapter.ADAPTER,
          KubeflowAdapter.ADAPTER,
          MpiAdapter.ADAPTER,
          JobSetAdapter.ADAPTER,
          VolcanoAdapter.ADAPTER,
          RayAdapter.ADAPTER,
          SparkAdapter.ADAPTER,
          ArgoAdapter.ADAPTER,
          AppWrapperAdapter.ADAPTER,
          RunaiAdapter.ADAPTER);

  public static final List<Kind> BUILT_IN =
      FAMILIES.stream().flatMap(family -> family.kinds().stream()).toList();

  /** What a spec with no manifest becomes. */
  public static final Kind DEFAULT = JobAdapter.JOB;

  private Kinds() {}

  /** Returns the kinds that a user has described. */
  public static List<Kind> of(DescribedKind... kinds) {
    return Stream.of(kinds).map(kind -> kind.described).toList();
  }

  /**
   * Returns the adapter for a kind that a user describes from nothing. That is the general one,
   * except for a Job, whose pods can be found in only one way.
   */
  public static Adapter adapterFor(String apiVersion, String kind) {
    return BUILT_IN.stream()
        .filter(known -> known.apiVersion().equals(apiVersion) && known.kind().equals(kind))
        .filter(known -> known.is(Trait.PODS_CARRY_UID))
        .map(Kind::adapter)
        .findAny()
        .orElse(Adapter.GENERAL);
  }

  /** Returns a pod's duty, by the labels that its controller gave it. */
  public static Duty dutyOf(UnaryOperator<String> labels) {
    for (Adapter family : FAMILIES) {
      Duty duty = family.duty(labels);
      if (duty != null) {
        return duty;
      }
    }
    return Duty.WORKS;
  }

  /** Returns the reasons of the Events by which operators refuse a manifest. */
  public static Stream<String> refusalEvents() {
    return BUILT_IN.stream().flatMap(kind -> kind.adapter().refusalEvents().stream());
  }

  /** Returns the kinds of objects that may lie between a workload and its pods. */
  public static List<Kind> children() {
    return FAMILIES.stream().flatMap(family -> family.children().stream()).toList();
  }
}
