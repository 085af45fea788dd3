package dev.launch.k8s.internal.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * A start time has whole seconds only, and a busy second may take longer to repeat than a
 * connection lasts. This finds a number of last lines that starts just before a time instead.
 */
record TailSearch(LogSession session, String path, Map<String, String> query, Instant before) {
  /** Returns 0 if the log no longer reaches back so far. */
  int lines() throws IOException {
    int tooFew = 0;
    int enough = 1024;
    while (!startsEarlier(enough)) {
      if (enough > 1 << 22) {
        return 0;
      }
      tooFew = enough;
      enough *= 4;
    }
    while (enough - tooFew > 512) {
      int middle = (tooFew + enough) / 2;
      if (startsEarlier(middle)) {
        enough = middle;
      } else {
        tooFew = middle;
      }
    }
    return enough + 512;
  }

  private boolean startsEarlier(int lines) throws IOException {
    Map<String, String> probe = new HashMap<>(query);
    probe.putAll(Map.of("tailLines", Integer.toString(lines), "limitBytes", "64"));
    for (int tries = 1; ; tries++) {
      try (InputStream in =
          session.api.open(path, probe, session.api.requestMillis(), session.lifetime)) {
        Instant time = LogPass.timeOf(new String(in.readNBytes(64), UTF_8));
        return time != null && time.isBefore(before);
      } catch (IOException e) {
        if (tries == 3) {
          throw e;
        }
      }
    }
  }
}
