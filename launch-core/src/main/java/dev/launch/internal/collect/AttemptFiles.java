package dev.launch.internal.collect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The files of one attempt in a {@link DirectoryLogStore}: numbered ones with its lines, and a
 * state file whose last line says how much of them counts. So a write that breaks off leaves
 * nothing behind. Their names and the state are a stored format.
 *
 * @param maxStateBytes the size at which the state file is replaced
 */
record AttemptFiles(Path folder, int attempt, long maxStateBytes) {
  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();

  /** The log ends after so many bytes of this file, with the line that has this cursor. */
  record State(int file, long bytes, String cursor) {
    static final State EMPTY = new State(0, 0, "");

    /**
     * Returns whether the state was damaged or removed. Then all bytes count, and a gap follows.
     */
    boolean isLost() {
      return bytes == Long.MAX_VALUE;
    }
  }

  Path lines(int number) {
    return file(number + ".jsonl");
  }

  Path lock() {
    return file("lock");
  }

  private Path file(String ending) {
    return folder.resolve(attempt + "." + ending);
  }

  /** Returns the state on the last line, or a lost one if that is not whole. */
  State stateToRead() throws IOException {
    return state(1);
  }

  /**
   * Returns the last whole state, or a lost one if there is none. After a power cut in an append, a
   * writer goes on from it with no line twice.
   */
  State stateToWrite() throws IOException {
    return state(Integer.MAX_VALUE);
  }

  private State state(int linesToTry) throws IOException {
    // A writer makes the state before any line. So if it is missing after lines have been seen,
    // someone has removed it.
    if (!Files.exists(file("state")) && newestFile().isEmpty()) {
      return State.EMPTY;
    }
    try {
      // A power cut can leave NULs in place of what was being appended.
      String text = new String(Files.readAllBytes(file("state")), UTF_8).replace('\0', '\n');
      String[] states = text.trim().split("\n", -1);
      for (int back = 1; back <= Math.min(linesToTry, states.length); back++) {
        State state = parse(states[states.length - back], State.class);
        if (state != null) {
          return state;
        }
      }
    } catch (NoSuchFileException e) {
      // It is lost, as one with no whole line is.
    }
    return new State(newestFile().orElse(0), Long.MAX_VALUE, "");
  }

  /** Returns null for a text that has been cut. */
  static <T> @Nullable T parse(String json, Class<T> type) {
    try {
      return GSON.fromJson(json, type);
    } catch (JsonParseException e) {
      return null;
    }
  }

  private OptionalInt newestFile() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> name.matches(attempt + "\\.\\d+\\.jsonl"))
          .mapToInt(name -> Integer.parseInt(name.split("\\.", -1)[1]))
          .max();
    } catch (NoSuchFileException e) {
      return OptionalInt.empty();
    }
  }

  /** Appends to the state file until it is full, since replacing a file takes more CPU. */
  void writeState(State state) throws IOException {
    Path file = file("state");
    byte[] line = ("\n" + GSON.toJson(state)).getBytes(UTF_8);
    long length = file.toFile().length();
    if (length > 0 && length + line.length <= maxStateBytes) {
      writeAt(file, length, line);
    } else {
      Path next = file("next");
      writeAt(next, 0, line);
      Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    }
  }

  /** Replaces all from the offset on, and syncs it to disk. */
  void writeLines(int number, long offset, byte[] bytes) throws IOException {
    writeAt(lines(number), offset, bytes);
  }

  private void writeAt(Path file, long offset, byte[] bytes) throws IOException {
    try (FileChannel out = openToWrite(file)) {
      Channels.newOutputStream(out.truncate(offset).position(offset)).write(bytes);
      out.force(false);
    }
  }

  /** Makes the folder too, if it is missing. */
  FileChannel openLock() throws IOException {
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder, allowOnly("rwxrwx---"));
    }
    return openToWrite(lock());
  }

  private FileChannel openToWrite(Path file) throws IOException {
    return FileChannel.open(
        file, Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE), allowOnly("rw-rw----"));
  }

  /** Returns what keeps others out of a new file or folder, since a log may hold anything. */
  private FileAttribute<?>[] allowOnly(String permissions) {
    return folder.getFileSystem().supportedFileAttributeViews().contains("posix")
        ? new FileAttribute<?>[] {
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
        }
        : new FileAttribute<?>[0];
  }
}
