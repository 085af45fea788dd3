package dev.launch.spi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunStatus;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.logs.LineReader;
import dev.launch.internal.logs.LogSource;
import dev.launch.internal.logs.LogTails;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the output of one run, and reads it as {@link RunHandle#logs} must, with cursors, tails and
 * following. Thread-safe.
 */
public final class RunLog {
  private static final String CURSOR_PREFIX = "l1_";
  private static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;

  private record Entry(Instant time, String text, long next) {}

  private final String pod;
  private final @Nullable Path path;
  private final List<Entry> inMemory = new ArrayList<>();
  private @Nullable RandomAccessFile writer;
  private long size;
  private long lines;
  private boolean ended;
  private volatile @Nullable LogLine unfinished;

  /** Makes one that keeps its lines in memory. Each line names {@code pod} as its source. */
  public static RunLog inMemory(String pod) {
    return new RunLog(pod, null);
  }

  /** Makes one that keeps its lines in a new file, in a form of its own. */
  public static RunLog inFile(String pod, Path file) {
    return new RunLog(pod, requireNonNull(file));
  }

  private RunLog(String pod, @Nullable Path path) {
    this.pod = requireNonNull(pod);
    this.path = path;
  }

  /** Appends each line of a program's output, and blocks until that ends. */
  public void appendAll(InputStream output) throws IOException {
    LineReader reader =
        new LineReader(
            new FilterInputStream(output) {
              @Override
              public int read(byte[] bytes, int offset, int length) throws IOException {
                int count = super.read(bytes, offset, length);
                if (count > 0 && bytes[offset + count - 1] != '\n') {
                  String text = new String(bytes, offset, count, UTF_8);
                  unfinished =
                      LogLine.builder(Instant.now(), text.substring(text.lastIndexOf('\n') + 1))
                          .source(pod, "main", 0)
                          .build();
                }
                return count;
              }
            });
    for (String line = reader.next(); line != null; line = reader.next()) {
      append(line);
    }
    String rest = reader.rest();
    if (!rest.isEmpty()) {
      append(rest);
    }
  }

  /**
   * Returns what {@link RunHandle#unfinishedLine} must, for output that {@link #appendAll} reads.
   */
  public Optional<LogLine> unfinishedLine() {
    return Optional.ofNullable(unfinished);
  }

  /** Returns the last output for {@link RunStatus#logTail()}, with these secret values masked. */
  public String tail(Collection<String> secrets) {
    return LogTails.read(options -> read(options, false), secrets);
  }

  /**
   * Appends one line, unless the log has ended.
   *
   * @throws UncheckedIOException if its file cannot be written
   */
  public synchronized void append(String text) {
    if (ended) {
      return;
    }
    Instant now = Instant.now();
    if (path == null) {
      inMemory.add(new Entry(now, text, ++size));
    } else {
      byte[] bytes = text.getBytes(UTF_8);
      try {
        writer = writer != null ? writer : new RandomAccessFile(path.toFile(), "rw");
        writer.seek(size); // over what a write that failed has left
        writer.write(
            ByteBuffer.allocate(HEADER_BYTES)
                .putLong(ChronoUnit.NANOS.between(Instant.EPOCH, now))
                .putInt(bytes.length)
                .array());
        writer.write(bytes);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      size += HEADER_BYTES + bytes.length;
    }
    lines++;
    notifyAll();
  }

  /** Lets those who follow the log come to its end. Call it when the run has ended. */
  public synchronized void end() {
    ended = true;
    notifyAll();
    closeFile(writer);
  }

  /** Ends the log, and removes its lines. */
  public synchronized void delete() {
    end();
    size = 0;
    if (path != null) {
      path.toFile().delete();
    }
  }

  private static void closeFile(@Nullable RandomAccessFile file) {
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the lines so far, or with {@code follow} all until the log ends. */
  public synchronized Stream<LogLine> read(LogOptions options, boolean follow) {
    String cursor =
        options
            .cursor()
            .orElse(
                CURSOR_PREFIX
                    + (options.tail().isPresent()
                        ? Math.max(0, lines - options.tail().getAsInt())
                        : 0));
    if (!cursor.matches(CURSOR_PREFIX + "\\d{1,18}")) {
      throw Failures.invalid("Not a log cursor of a local run: " + cursor);
    }
    long skip = Long.parseLong(cursor.substring(CURSOR_PREFIX.length()));
    if (skip > lines) {
      throw Failures.invalid(
          "The cursor " + cursor + " is of another run: this one has written " + lines + " lines");
    }
    return options.includes(pod, "main")
        ? new Reading(options, skip, follow ? Long.MAX_VALUE : size).stream()
        : Stream.empty();
  }

  private final class Reading implements LogSource {
    private final LogOptions options;
    private final long skip;
    private final long until;
    private @Nullable RandomAccessFile file;
    private long offset;
    private long count;
    private boolean closed;

    Reading(LogOptions options, long skip, long until) {
      this.options = options;
      this.skip = skip;
      this.until = until;
    }

    @Override
    public @Nullable LogLine next() throws InterruptedException {
      for (Entry entry = nextEntry(); entry != null; entry = nextEntry()) {
        long number = ++count;
        if (number > skip && options.since().filter(entry.time()::isBefore).isEmpty()) {
          return LogLine.builder(entry.time(), entry.text())
              .source(pod, "main", 0)
              .cursor(() -> CURSOR_PREFIX + number)
              .build();
        }
      }
      return null;
    }

    private @Nullable Entry nextEntry() throws InterruptedException {
      synchronized (RunLog.this) {
        while (offset >= size && offset < until && !ended && !closed) {
          RunLog.this.wait();
        }
        if (closed || offset >= Math.min(size, until)) {
          return null;
        }
        Entry entry = path == null ? inMemory.get((int) offset) : readFrom(path);
        offset = entry.next();
        return entry;
      }
    }

    private Entry readFrom(Path source) {
      try {
        file = file != null ? file : new RandomAccessFile(source.toFile(), "r");
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
        file.readFully(header.array());
        Instant time = Instant.EPOCH.plusNanos(header.getLong());
        byte[] text = new byte[header.getInt()];
        file.readFully(text);
        return new Entry(time, new String(text, UTF_8), offset + HEADER_BYTES + text.length);
      } catch (IOException e) {
        throw new LaunchException(
            LaunchException.Reason.UNAVAILABLE, "Cannot read the log in " + source, e);
      }
    }

    @Override
    public void close() {
      synchronized (RunLog.this) {
        closed = true;
        RunLog.this.notifyAll();
        closeFile(file);
      }
    }
  }
}
