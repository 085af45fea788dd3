package dev.launch.examples;

import dev.launch.RunFiles;
import java.io.PrintStream;
import java.util.Locale;

/** Shows a download on one line, which it writes anew at each further percent. */
final class ProgressBar implements RunFiles.ProgressListener {
  private static final int WIDTH = 25;

  private final PrintStream out;
  private int shown = -1;

  ProgressBar(PrintStream out) {
    this.out = out;
  }

  @Override
  public void onProgress(long done, long total) {
    int percent = total == 0 ? 100 : (int) (100 * done / total);
    if (percent != shown) {
      shown = percent;
      int filled = percent * WIDTH / 100;
      out.printf(
          Locale.ROOT,
          "\r[%s%s] %3d%% of %.1f MB%s",
          "#".repeat(filled),
          " ".repeat(WIDTH - filled),
          percent,
          total / 1e6,
          percent == 100 ? "\n" : "");
      out.flush();
    }
  }
}
