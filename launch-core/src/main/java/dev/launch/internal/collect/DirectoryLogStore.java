package dev.launch.internal.collect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.stream.JsonWriter;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.agent.LogStore;
import dev.launch.internal.collect.AttemptFiles.State;
import dev.launch.internal.logs.LogSource;
import dev.launch.internal.logs.Terminal;
import dev.launch.internal.text.Hashes;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.StringWriter;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Logs in a folder, which is a stored format. Each item has a folder of its own, with the {@link
 * AttemptFiles} of each attempt. A line is a JSON object. Where someone has removed or cut a file,
 * the log has a gap.
 */
public final class DirectoryLogStore implements LogStore {
  /** An attempt keeps its first file and its latest ones, each with an equal share of the cap. */
  private static final int FILES = 4;

  /** One page of memory, within which Linux shows a reader an append whole or not at all. */
  private static final int MAX_STATE_BYTES = 4096;

  /**
   * A file lock belongs to the whole JVM, so its threads must take turns by other means. With so
   * many, two items that are written at once seldom share one.
   */
  private static final List<Object> TURNS = Stream.generate(Object::new).limit(1024).toList();

  private record Line(
      String time, String pod, String container, int restart, @Nullable Boolean gap, String text) {}

  private final Path root;
  private final long stateBytes;
  private final long fileBytes;

  public DirectoryLogStore(Path root, long maxBytes) {
    this.root = root.toAbsolutePath().normalize();
    stateBytes = Math.min(MAX_STATE_BYTES, maxBytes / 64);
    fileBytes = (maxBytes - stateBytes) / FILES;
  }

  /** The hash keeps ids apart, also where the file system ignores case. */
  private Path folder(String itemId) {
    String plain = itemId.replaceAll("[^A-Za-z0-9_]", "_");
    return root.resolve(
        plain.substring(0, Math.min(60, plain.length())) + "-" + Hashes.of(itemId, 16));
  }

  private AttemptFiles files(String itemId, int attempt) {
    return new AttemptFiles(folder(itemId), attempt, stateBytes);
  }

  private LaunchException failure(IOException cause) {
    return new LaunchException(
        LaunchException.Reason.UNAVAILABLE, "Cannot use the logs in " + root + ": " + cause, cause);
  }

  @Override
  public String cursor(String itemId, int attempt) {
    try {
      return files(itemId, attempt).stateToWrite().cursor();
    } catch (IOException e) {
      throw failure(e);
    }
  }

  @Override
  public boolean append(
      String itemId, int attempt, String expectedCursor, List<LogLine> lines, String cursor) {
    AttemptFiles files = files(itemId, attempt);
    synchronized (TURNS.get(Math.floorMod(itemId.hashCode(), TURNS.size()))) {
      try (FileChannel channel = files.openLock();
          FileLock held = channel.tryLock()) {
        if (held == null) {
          throw new IOException("another process is writing " + files.lock());
        }
        State before = files.stateToWrite();
        if (!before.cursor().equals(expectedCursor)) {
          // If the latest cursor is lost, take the writer's word. Refused, it would read again
          // what is stored, and the cluster may no longer have that.
          before = files.stateToRead();
          if (!before.isLost()) {
            return false;
          }
        }
        if (before.equals(State.EMPTY) || before.isLost()) {
          files.writeState(before); // so that nothing of this write counts if it breaks off
        }
        write(files, before, lines, cursor);
        return true;
      } catch (IOException e) {
        throw failure(e);
      }
    }
  }

  private void write(AttemptFiles files, State before, List<LogLine> lines, String cursor)
      throws IOException {
    int number = before.file();
    long offset = before.bytes();
    ByteArrayOutputStream pending = new ByteArrayOutputStream();
    boolean gap = files.lines(number).toFile().length() < offset;
    if (gap) {
      number++;
      offset = 0;
    }
    for (LogLine line : gap && lines.isEmpty() ? List.of(gapAt(Instant.now())) : lines) {
      byte[] json = encode(line, gap);
      gap = false;
      if (offset + pending.size() + json.length > fileBytes && offset + pending.size() > 0) {
        files.writeLines(number++, offset, pending.toByteArray());
        offset = 0;
        pending.reset();
      }
      pending.writeBytes(json);
    }
    files.writeLines(number, offset, pending.toByteArray());
    files.writeState(new State(number, offset + pending.size(), cursor));
    for (int old = oldestKept(before.file()); old < oldestKept(number); old++) {
      Files.deleteIfExists(files.lines(old));
    }
  }

  /** Returns the oldest file that is kept beside the first. */
  private static int oldestKept(int newest) {
    return Math.max(1, newest - FILES + 2);
  }

  /** A line that is larger than a whole file keeps only its end. */
  private byte[] encode(LogLine line, boolean afterGap) throws IOException {
    for (String text = line.text(); ; text = Terminal.end(text, text.length() / 2)) {
      boolean gap = afterGap || line.isAfterGap() || text.length() < line.text().length();
      StringWriter out = new StringWriter(text.length() + 200);
      // Writing a Line by reflection takes twice as long in a JVM that has just started.
      JsonWriter fields = new JsonWriter(out);
      fields.setSerializeNulls(false);
      fields.beginObject();
      fields.name("time").value(line.time().toString());
      fields.name("pod").value(line.pod());
      fields.name("container").value(line.container());
      fields.name("restart").value(line.restart());
      fields.name("gap").value(gap ? Boolean.TRUE : null);
      fields.name("text").value(text);
      fields.endObject();
      byte[] json = out.append('\n').toString().getBytes(UTF_8);
      if (json.length <= fileBytes || text.length() < 4) {
        return json;
      }
    }
  }

  private static LogLine gapAt(Instant time) {
    return LogLine.builder(time, "").afterGap(true).build();
  }

  @Override
  public Stream<LogLine> read(String itemId, int attempt) {
    try {
      return new Reading(files(itemId, attempt)).stream();
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private final class Reading implements LogSource {
    private final AttemptFiles files;
    private final State state;
    private int number = -1;
    private @Nullable BufferedReader file;
    private long bytesLeft;
    private boolean gap;
    private Instant latest = Instant.EPOCH;
    private volatile boolean closed;

    Reading(AttemptFiles files) throws IOException {
      this.files = files;
      state = files.stateToRead();
    }

    @Override
    public synchronized @Nullable LogLine next() {
      try {
        while (!closed) {
          String json = file == null || bytesLeft <= 0 ? null : file.readLine();
          if (json != null) {
            bytesLeft -= json.getBytes(UTF_8).length + 1;
            // A file that was cut and then written to has NULs in place of what it lost.
            int start = json.lastIndexOf(0) + 1;
            Line line = AttemptFiles.parse(json.substring(start), Line.class);
            gap |= start > 0 || line == null;
            if (line != null) {
              return decode(line);
            }
          } else if (number < state.file()) {
            openNext();
          } else {
            boolean lacksItsEnd = bytesLeft > 0 || (gap && state.bytes() > 0);
            close();
            return lacksItsEnd ? gapAt(latest) : null;
          }
        }
        return null;
      } catch (IOException e) {
        throw failure(e);
      }
    }

    private void openNext() throws IOException {
      if (file != null) {
        file.close();
        file = null;
      }
      int next = number == 0 ? oldestKept(state.file()) : number + 1;
      gap |= next != number + 1;
      number = next;
      bytesLeft = number == state.file() ? state.bytes() : Long.MAX_VALUE;
      try {
        file =
            new BufferedReader(
                new InputStreamReader(Files.newInputStream(files.lines(number)), UTF_8));
      } catch (NoSuchFileException e) {
        gap = true; // removed, or a writer has reached the cap since we began
      }
    }

    private LogLine decode(Line line) {
      latest = Instant.parse(line.time());
      boolean afterGap = gap || line.gap() != null;
      gap = false;
      return LogLine.builder(latest, line.text())
          .source(line.pod(), line.container(), line.restart())
          .afterGap(afterGap)
          .build();
    }

    @Override
    public synchronized void close() {
      closed = true;
      try {
        if (file != null) {
          file.close();
        }
      } catch (IOException e) {
        throw failure(e);
      }
    }
  }

  @Override
  public void delete(String itemId) {
    try (Stream<Path> files = Files.list(folder(itemId))) {
      for (Path file : files.toList()) {
        Files.deleteIfExists(file);
      }
      Files.deleteIfExists(folder(itemId));
    } catch (NoSuchFileException e) {
      return;
    } catch (IOException e) {
      throw failure(e);
    }
  }
}
