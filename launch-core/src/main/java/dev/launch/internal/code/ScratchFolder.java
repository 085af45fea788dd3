package dev.launch.internal.code;

import static java.util.Objects.requireNonNull;

import dev.launch.Code;
import dev.launch.internal.os.FilePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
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
    Path file = FilePaths.resolve(path, name);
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
    try {
      FilePaths.deleteTree(path);
    } catch (IOException e) {
      log.warn("{} is left behind", path, e);
    }
  }
}
