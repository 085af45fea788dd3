package dev.launch.k8s.internal.files;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.api.Exec;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/**
 * A shell in a pod, which runs one script after another. Scripts go through its input, since a URL
 * has no room for thousands of names. It ends each one's output with a trailer and stays alive, so
 * no output is cut off.
 */
final class RemoteShell implements AutoCloseable {
  /** A script's exit code, and what it left in the variable {@code result}. */
  record Outcome(int exitCode, String result) {}

  private static final int CODE_CHARS = 3;
  private static final int RESULT_CHARS = 32;

  private final Exec exec;

  /** Ends the trailer. It is random, so that no file holds it. */
  private final byte[] marker = Hashes.random(32).getBytes(US_ASCII);

  private final int trailerBytes = CODE_CHARS + RESULT_CHARS + marker.length;
  private final byte[] buffer = new byte[1 << 16];

  RemoteShell(Exec exec) {
    this.exec = exec;
  }

  /** Runs a script, for which file descriptor 3 is the output too. */
  Outcome run(String script, OutputStream out) throws IOException {
    exec.write(
        "result=\n{\n%s\n} </dev/null 3>&1\nprintf '%%%ds%%%d.%<ds%s' $? \"$result\"\n"
            .formatted(script, CODE_CHARS, RESULT_CHARS, new String(marker, US_ASCII)));
    for (int filled = 0; ; ) {
      filled += exec.read(buffer, filled);
      int output = filled - trailerBytes;
      if (output < 0) {
        continue;
      }
      out.write(buffer, 0, output);
      if (Arrays.equals(buffer, filled - marker.length, filled, marker, 0, marker.length)) {
        return new Outcome(
            Integer.parseInt(new String(buffer, output, CODE_CHARS, US_ASCII).strip()),
            new String(buffer, output + CODE_CHARS, RESULT_CHARS, UTF_8).strip());
      }
      System.arraycopy(buffer, output, buffer, 0, trailerBytes);
      filled = trailerBytes;
    }
  }

  String errors() {
    return exec.errors();
  }

  @Override
  public void close() {
    exec.close();
  }
}
