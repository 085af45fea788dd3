package dev.launch.k8s;

import com.google.gson.JsonObject;
import java.util.stream.Stream;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@Isolated("adds a Node")
class LostNodeTest extends ClusterTest {
  static Stream<Arguments> scenarios() {
    return EndingsTest.scenarios(true);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("scenarios")
  void ends(String name, JsonObject scenario) throws Exception {
    new Scenario(this, name, scenario, System.getProperty("launch.recordTraces")).check();
  }
}
