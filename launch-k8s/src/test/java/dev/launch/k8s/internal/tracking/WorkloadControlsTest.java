package dev.launch.k8s.internal.tracking;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.k8s.internal.json.Json;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WorkloadControlsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      Never     | Failed  | []                                                    | true
      Never     | Running | [{state: {terminated: {}}}]                           | true
      Never     | Running | [{state: {terminated: {}}}, {state: {running: {}}}]   | false
      OnFailure | Running | [{state: {terminated: {}}}]                           | false
      Never     | Pending | []                                                    | false
      """)
  void aPodWhoseContainersHaveEndedKeepsItsLog(
      String policy, String phase, String containers, boolean ended) {
    String pod =
        "{spec: {restartPolicy: %s}, status: {phase: %s, containerStatuses: %s}}"
            .formatted(policy, phase, containers);

    assertThat(WorkloadControls.hasEnded(Json.parse(pod))).isEqualTo(ended);
  }
}
