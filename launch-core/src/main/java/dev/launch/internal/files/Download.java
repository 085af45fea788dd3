package dev.launch.internal.files;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.launch.LaunchException;
import dev.launch.LaunchException.Reason;
import dev.launch.RunFiles.ProgressListener;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.files.FileSource.File;
import dev.launch.internal.os.FilePaths;
import dev.launch.internal.text.Hashes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * One download. It fetches each {@link Batch} into the {@link Staging} folder and checks it there.
 * Then it lists again, and fetches what is missing or has changed, since a run may replace a
 * checkpoint meanwhile.
 *
 * <p>A fault of this machine's disk travels as an {@link UncheckedIOException}, so that it is not
 * taken for a broken connection and tried again.
 */
final class Download {
  /** After this many passes, new files are left, and one that still changes counts as partial. */
  private static final int PASSES_TO_SETTLE = 3;

  private static final int MAX_PASSES = 12;

  private final StoredFiles folder;
  private final String path;
  private final Path target;
  private final ProgressListener listener;
  private final Retries retries;
  private final List<Batch> checked = new ArrayList<>();

  /** How often each file has differed from the listing before. It gets a batch of its own. */
  private final Map<String, Integer> changes = new HashMap<>();

  /** The files that the run has not stopped writing. */
  private final Set<String> partial = new HashSet<>();

  private Map<String, File> lastListed = Map.of();
  private int drops;
  private long bytesTotal;
  private long bytesChecked;
  private long mostBytesDone;

  Download(StoredFiles folder, String path, Path target, ProgressListener listener) {
    this.folder = folder;
    this.path = FilePaths.absolute("/", path).substring(1);
    this.target = target;
    this.listener = listener;
    retries = new Retries("download " + folder);
    if (List.of(path.split("/", -1)).contains("..")) {
      throw new IllegalArgumentException("'" + path + "' is not a path within the output folder");
    }
  }

  void from(FileSource source) {
    try (Staging staging = new Staging(target)) {
      for (int passes = 0; fetchMissing(source, staging, passes >= PASSES_TO_SETTLE); passes++) {
        if (passes == MAX_PASSES) {
          throw new LaunchException(
              Reason.UNAVAILABLE,
              "The run replaces the files of %s faster than they can be downloaded"
                  .formatted(folder));
        }
      }
      staging.publish(checked, partial);
    } catch (IOException | UncheckedIOException e) {
      Throwable cause = e instanceof UncheckedIOException ? e.getCause() : e;
      throw new LaunchException(Reason.INVALID, "Cannot write to " + target + ": " + cause, e);
    }
  }

  /** Returns whether anything was fetched, so that the folder must be listed again. */
  private boolean fetchMissing(FileSource source, Staging staging, boolean ignoresNewFiles) {
    int dropsBefore = drops;
    return retries.call(
        () -> {
          SortedMap<String, File> listed = select(Links.follow(source.list(), folder.mountPath()));
          dropOutdated(listed, staging);
          SortedMap<String, File> missing = new TreeMap<>(listed);
          checked.forEach(batch -> missing.keySet().removeAll(batch.files().keySet()));
          if (missing.isEmpty() || (ignoresNewFiles && drops == dropsBefore)) {
            return false;
          }
          fetchAll(source, missing, staging);
          return true;
        });
  }

  /** Forgets each batch with a file that has gone or changed since it was fetched. */
  private void dropOutdated(Map<String, File> listed, Staging staging) throws IOException {
    listed.forEach(
        (name, file) -> {
          if (!lastListed.getOrDefault(name, file).equals(file)) {
            changes.merge(name, 1, Integer::sum);
          }
        });
    lastListed = listed;
    for (Batch batch : List.copyOf(checked)) {
      String first = batch.files().firstKey();
      if (listed.entrySet().containsAll(batch.files().entrySet())) {
        continue;
      }
      if (listed.containsKey(first)
          && batch.files().size() == 1
          && changes.getOrDefault(first, 0) >= PASSES_TO_SETTLE) {
        partial.add(first);
        continue;
      }
      partial.remove(first);
      checked.remove(batch);
      bytesChecked -= batch.size();
      Files.deleteIfExists(staging.fileOf(batch));
      drops++;
    }
  }

  private void fetchAll(FileSource source, SortedMap<String, File> missing, Staging staging)
      throws IOException {
    bytesTotal = bytesChecked + missing.values().stream().mapToLong(File::size).sum();
    staging.open(missing.keySet());
    FileSystemException fault = null;
    for (Batch batch : Batch.of(missing, changes.keySet())) {
      try {
        fetch(source, batch, staging.fileOf(batch));
      } catch (FileSystemException e) {
        Files.deleteIfExists(staging.fileOf(batch));
        fault = e;
      }
    }
    if (fault != null) {
      throw fault;
    }
  }

  /** Returns the files that were asked for, by their paths in the target. */
  private SortedMap<String, File> select(NavigableMap<String, File> all) {
    SortedMap<String, File> wanted = path.isEmpty() ? all : Links.within(all, path);
    if (all.containsKey(path)) {
      wanted = new TreeMap<>(Map.of(path.substring(path.lastIndexOf('/') + 1), all.get(path)));
    }
    if (wanted.isEmpty()) {
      throw new LaunchException(
          Reason.NOT_FOUND,
          "The output folder of '"
              + folder.id()
              + "' has no "
              + (path.isEmpty()
                  ? "files. The run failed before it saved any, or its script saves elsewhere: outputFolder must name the folder that the script writes to"
                  : path));
    }
    return wanted;
  }

  private void fetch(FileSource source, Batch batch, Path staged) throws IOException {
    try (Sink sink = new Sink(staged, batch.size())) {
      String checksum = source.copy(List.copyOf(batch.files().values()), sink.length, sink);
      if (sink.length != batch.size()
          || !checksum.equals(HexFormat.of().formatHex(sink.digest.digest()))) {
        throw new FileSystemException(
            batch.toString(), null, "it does not match its checksum. Is the run rewriting it?");
      }
    }
    checked.add(batch);
    bytesChecked += batch.size();
  }

  /** Appends to a staged file up to the size that was listed, and reports the progress. */
  private final class Sink extends OutputStream {
    final MessageDigest digest = Hashes.digest("MD5");
    long length;
    private final long size;
    private final OutputStream file;

    Sink(Path staged, long size) {
      this.size = size;
      try {
        if (Files.exists(staged)) {
          try (InputStream earlier = Files.newInputStream(staged)) {
            length = earlier.transferTo(new DigestOutputStream(nullOutputStream(), digest));
          }
        }
        report();
        file = Files.newOutputStream(staged, CREATE, APPEND);
      } catch (IOException e) {
        throw localFault(e);
      }
    }

    @Override
    public void write(int one) {
      write(new byte[] {(byte) one}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int from, int count) {
      int wanted = (int) Math.max(0, Math.min(count, size - length));
      try {
        file.write(bytes, from, wanted);
      } catch (IOException e) {
        throw localFault(e);
      }
      digest.update(bytes, from, wanted);
      length += wanted;
      report();
    }

    private void report() {
      if (bytesChecked + length > mostBytesDone) {
        mostBytesDone = bytesChecked + length;
        retries.progressed();
      }
      listener.onProgress(Math.min(mostBytesDone, bytesTotal), bytesTotal);
    }

    @Override
    public void close() {
      try {
        file.close();
      } catch (IOException e) {
        throw localFault(e);
      }
    }
  }

  /** An interrupt closes the channel of a file, and so shows as a fault of the disk. */
  private static RuntimeException localFault(IOException fault) {
    return Thread.currentThread().isInterrupted()
        ? Failures.interrupted(new InterruptedException())
        : new UncheckedIOException(fault);
  }
}
