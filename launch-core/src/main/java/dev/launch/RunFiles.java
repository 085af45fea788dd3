package dev.launch;

import dev.launch.internal.errors.Require;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The files of an {@linkplain RunSpec.Builder#outputFolder output folder}. They are there while the
 * run goes, and after it has been deleted, until {@link #delete}.
 *
 * <p>Every method blocks on I/O, and may throw {@link LaunchException}. On Kubernetes each call
 * starts a short-lived pod. Thread-safe. Implement it only as part of a {@link Runner}; methods
 * added later will have defaults.
 */
public interface RunFiles {
  /**
   * Returns its files, sorted by path. A link stands for the files that it leads to, unless it
   * leaves the folder.
   */
  List<Entry> list();

  /** Downloads all files. See {@link #download(String, Path, ProgressListener)}. */
  default void download(Path target) {
    download("", target);
  }

  /** Downloads all files. See {@link #download(String, Path, ProgressListener)}. */
  default void download(Path target, ProgressListener listener) {
    download("", target, listener);
  }

  /** Downloads a file or subfolder. See {@link #download(String, Path, ProgressListener)}. */
  default void download(String path, Path target) {
    download(path, target, (done, total) -> {});
  }

  /**
   * Downloads one file, or all that a subfolder holds, into the folder {@code target}. It replaces
   * files of the same names there, and leaves others. No file appears until all have been checked.
   * A cut connection is made again, and after a failure the next call goes on where this one ended.
   *
   * @param path as in {@link #list}, or empty for all
   * @throws LaunchException with {@code NOT_FOUND} if there is no such file
   */
  void download(String path, Path target, ProgressListener listener);

  /** Deletes all its files. Nothing else does. */
  void delete();

  /** Hears how far a download is, on the thread that called it. */
  @FunctionalInterface
  interface ProgressListener {
    /** The total may change if the run is still writing. Throw to stop the download. */
    void onProgress(long bytesDone, long bytesTotal);
  }

  /** One file. Immutable. */
  final class Entry {
    private final String path;
    private final long size;

    private Entry(String path, long size) {
      this.path = path;
      this.size = size;
    }

    public static Entry of(String path, long size) {
      return new Entry(Require.relativePath(path), size);
    }

    /** Returns its path within the output folder, with slashes between the names. */
    public String path() {
      return path;
    }

    /** Returns its size in bytes. */
    public long size() {
      return size;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Entry that && path.equals(that.path) && size == that.size;
    }

    @Override
    public int hashCode() {
      return path.hashCode();
    }

    /** Returns its path. */
    @Override
    public String toString() {
      return path;
    }
  }
}
