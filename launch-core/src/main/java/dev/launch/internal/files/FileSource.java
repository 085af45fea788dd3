package dev.launch.internal.files;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.util.List;
import java.util.Map;

/**
 * One output folder, open for one call of {@link StoredFiles}. One thread uses it.
 *
 * <p>A {@link FileSystemException} says that a file could not be read, as when the run has just
 * removed it. Any other {@link IOException} says that the connection broke, and the next call makes
 * a new one.
 */
public interface FileSource extends AutoCloseable {
  /** A regular file, by its path within the folder. */
  record File(String path, long size, long modifiedSeconds, boolean executable) {}

  /** The regular files, and the target of each link by its path. */
  record Listing(List<File> files, Map<String, String> links) {}

  Listing list() throws IOException;

  /**
   * Writes the files one after another, without the first {@code offset} bytes of the whole.
   *
   * @return the MD5 of the whole, in hexadecimal. Of a single file that has grown, it covers only
   *     the size that was listed
   */
  String copy(List<File> files, long offset, OutputStream out) throws IOException;

  /** Empties the folder. The folder stays, since a run may have it mounted. */
  void deleteAll() throws IOException;

  @Override
  void close();
}
