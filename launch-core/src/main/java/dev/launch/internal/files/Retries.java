package dev.launch.internal.files;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.LaunchException;
import dev.launch.LaunchException.Reason;
import dev.launch.internal.concurrent.Backoff;
import dev.launch.internal.errors.Failures;
import java.io.IOException;
import java.nio.file.FileSystemException;

/** Repeats a call of a {@link FileSource} while its connection breaks or its files change. */
final class Retries {
  interface Call<T> {
    T call() throws IOException;
  }

  private static final Backoff BACKOFF = new Backoff(100, 5000);

  /** With the back-off, this outlasts a restart of the API server. */
  private static final int MAX_BREAKS = 16;

  private static final int MAX_FILE_FAULTS = 12;

  private final String action;
  private int breaks;

  Retries(String action) {
    this.action = action;
  }

  /** Notes that the call got further, so that earlier breaks no longer count. */
  void progressed() {
    breaks = 0;
  }

  <T> T call(Call<T> call) {
    for (int fileFaults = 0; ; ) {
      try {
        return call.call();
      } catch (FileSystemException e) {
        if (++fileFaults == MAX_FILE_FAULTS) {
          String problem = e.getReason() == null ? e.toString() : e.getMessage();
          throw new LaunchException(Reason.INVALID, "Cannot " + action + ": " + problem, e);
        }
        pause(BACKOFF.millis(1));
      } catch (IOException e) {
        if (++breaks == MAX_BREAKS) {
          throw new LaunchException(Reason.UNAVAILABLE, "Cannot " + action + ": " + e, e);
        }
        pause(BACKOFF.millis(breaks));
      }
    }
  }

  private static void pause(long millis) {
    try {
      MILLISECONDS.sleep(millis);
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    }
  }
}
