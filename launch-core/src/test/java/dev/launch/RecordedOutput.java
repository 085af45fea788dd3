package dev.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.reflect.TypeToken;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.assertj.core.data.Offset;

/** What a real framework printed, and the curves that it kept itself. See record.py. */
public record RecordedOutput(String name) {
  private String read(String extension) {
    try (InputStream in = getClass().getResourceAsStream("/framework-output/" + name + extension)) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public String[] lines() {
    return read(".txt").split("\n", -1);
  }

  public Map<String, List<Double>> curves() {
    return new Gson().fromJson(read(".json"), new TypeToken<Map<String, List<Double>>>() {});
  }

  /** Asserts that the points are these values, to the digits that a framework prints. */
  public static void assertValues(List<Metrics.Point> points, List<Double> expected) {
    assertThat(points).hasSameSizeAs(expected);
    for (int i = 0; i < points.size(); i++) {
      if (Double.isFinite(expected.get(i))) {
        assertThat(points.get(i).value())
            .as("%s", points)
            .isCloseTo(expected.get(i), Offset.offset(0.0006 + Math.abs(expected.get(i)) / 200));
      } else {
        assertThat((Object) points.get(i).value()).isEqualTo(expected.get(i));
      }
    }
  }
}
