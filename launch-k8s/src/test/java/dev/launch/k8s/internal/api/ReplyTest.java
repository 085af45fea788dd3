package dev.launch.k8s.internal.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.LaunchException;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplyTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "jobs.batch \"x\" is forbidden: Timeout: Too large resource version: 9, current: 8 | UNAVAILABLE",
        "jobs.batch \"x\" is forbidden: not yet ready to handle request | UNAVAILABLE",
        "jobs.batch \"x\" is forbidden: exceeded quota: q | QUOTA",
        "admission webhook \"w\" denied the request: Timeout: must be set | FORBIDDEN"
      })
  void passingTroubleBehindAnAdmissionCheckIsNoRefusal(
      String message, LaunchException.Reason reason) {
    Reply reply = new Reply(403, Json.of("message", message), List.of(), 0);

    assertThat(reply.failure("create").reason()).isEqualTo(reason);
    assertThat(reply.isTransient()).isEqualTo(reason == LaunchException.Reason.UNAVAILABLE);
  }
}
