package dev.launch.k8s;

import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.yaml.snakeyaml.Yaml;

/**
 * The scenarios of {@code endings.yaml}, each seen by two live runners and by one that comes late.
 */
class EndingsTest extends ClusterFixture {
  /** Set this property to a folder to record the streams that the replay tests read. */
  private static final String RECORD_TO = System.getProperty("launch.recordTraces");

  static Stream<Arguments> scenarios(boolean alone) {
    return Json.tree(new Yaml().load(EndingsTest.class.getResourceAsStream("/endings.yaml")))
        .getAsJsonArray()
        .asList()
        .stream()
        .filter(scenario -> Json.text(scenario, "then").equals("lose-node") == alone)
        .map(scenario -> arguments(Json.text(scenario, "name"), scenario));
  }

  static Stream<Arguments> sideBySide() {
    return scenarios(false);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("sideBySide")
  void ends(String name, JsonObject scenario) throws Exception {
    new Scenario(this, name, scenario, RECORD_TO).check();
  }
}
