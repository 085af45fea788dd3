package dev.launch.internal.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.launch.RunFiles;
import dev.launch.internal.os.FilePaths;
import dev.launch.internal.text.Hashes;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;

/** Output folders that are kept in a folder of this machine. */
public record LocalFolders(Path root) {
  public Path folderOf(String id) {
    return root.toAbsolutePath().resolve(RunFolders.name("", id));
  }

  /** See {@link StoredFiles} for {@code mountPath}. */
  public RunFiles files(String id, String mountPath) {
    return new StoredFiles(id, mountPath, () -> new Source(folderOf(id)));
  }

  private record Source(Path folder) implements FileSource {
    @Override
    public Listing list() throws IOException {
      Listing listing = new Listing(new ArrayList<>(), new HashMap<>());
      if (Files.exists(folder)) {
        Files.walkFileTree(
            folder,
            new SimpleFileVisitor<>() {
              @Override
              public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
                  throws IOException {
                add(file, attributes, listing);
                return FileVisitResult.CONTINUE;
              }
            });
      }
      return listing;
    }

    private void add(Path file, BasicFileAttributes attributes, Listing listing)
        throws IOException {
      String path = FilePaths.relative(folder, file);
      if (attributes.isSymbolicLink()) {
        // A process may know the folder by its real path.
        Path target = Files.readSymbolicLink(file);
        if (target.startsWith(folder)) {
          target = requireNonNull(file.getParent()).relativize(target);
        }
        listing.links().put(path, target.toString());
      } else if (attributes.isRegularFile()) {
        long modified = attributes.lastModifiedTime().to(SECONDS);
        listing.files().add(new File(path, attributes.size(), modified, Files.isExecutable(file)));
      }
    }

    @Override
    public String copy(List<File> files, long offset, OutputStream out) throws IOException {
      MessageDigest digest = Hashes.digest("MD5");
      byte[] buffer = new byte[1 << 16];
      long toSkip = offset;
      for (File file : files) {
        try (InputStream in =
            Files.newInputStream(FilePaths.resolve(folder, file.path()), NOFOLLOW_LINKS)) {
          for (long left = file.size(); left > 0; ) {
            int count = in.read(buffer, 0, (int) Math.min(left, buffer.length));
            if (count < 0) {
              break;
            }
            int skipped = (int) Math.min(toSkip, count);
            digest.update(buffer, 0, count);
            out.write(buffer, skipped, count - skipped);
            toSkip -= skipped;
            left -= count;
          }
        }
      }
      return HexFormat.of().formatHex(digest.digest());
    }

    @Override
    public void deleteAll() throws IOException {
      if (Files.exists(folder)) {
        FilePaths.deleteContents(folder);
      }
    }

    @Override
    public void close() {}
  }
}
