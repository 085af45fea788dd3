package dev.launch.internal.code;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.launch.Code;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A temporary folder that only this user can enter, and that goes when it is closed. */
public record ScratchFolder(Path path) implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ScratchFolder.class);

  public static ScratchFolder create() throws IOException {
    return new ScratchFolder(Files.createTempDirectory("launch-code").toAbsolutePath());
  }

  /** Writes code into a new folder in this one, and returns that. */
  public Path write(String folder, Code code) throws IOException {
    for (String file : code.files()) {
      write(folder + "/" + file, code.content(file), code.isExecutable(file));
    }
    return path.resolve(folder);
  }

  /** Writes a file that any user of a container may read, whatever this JVM's umask. */
  public Path write(String name, byte[] content, boolean executable) throws IOException {
    // By way of a URI, which carries the name's bytes also where the JVM has no locale.
    Path file =
        Path.of(
            URI.create(
                path.toUri()
                    + URLEncoder.encode(name, UTF_8).replace("+", "%20").replace("%2F", "/")));
    Files.createDirectories(requireNonNull(file.getParent()));
    Files.write(file, content);
    for (Path part = file; part != null && !part.equals(path); part = part.getParent()) {
      PosixFileAttributeView posix = Files.getFileAttributeView(part, PosixFileAttributeView.class);
      if (posix != null) {
        posix.setPermissions(
            PosixFilePermissions.fromString(
                executable || !part.equals(file) ? "rwxr-xr-x" : "rw-r--r--"));
      }
    }
    return file;
  }

  @Override
  public void close() {
    try (Stream<Path> all = Files.walk(path)) {
      for (Path entry : all.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(entry);
      }
    } catch (IOException | UncheckedIOException e) {
      log.warn("{} is left behind", path, e);
    }
  }
}
