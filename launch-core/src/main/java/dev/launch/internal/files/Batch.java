package dev.launch.internal.files;

import dev.launch.internal.files.FileSource.File;
import dev.launch.internal.text.Hashes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Files that travel as one stream with one checksum: a large file, or many small ones. A request
 * and a checksum for each small file would take far longer than its bytes.
 *
 * @param files by their paths in the download's target
 */
record Batch(SortedMap<String, File> files) {
  private static final long MAX_BYTES = 8 << 20;

  /** The paths become the arguments of one command. Linux allows at least 128 kB of those. */
  private static final int MAX_PATH_CHARS = 30_000;

  /** Groups files in their order. Those named in {@code alone} get a batch each. */
  static List<Batch> of(SortedMap<String, File> files, Set<String> alone) {
    List<Batch> batches = new ArrayList<>();
    SortedMap<String, File> open = new TreeMap<>();
    long bytes = 0;
    int chars = 0;
    for (Map.Entry<String, File> entry : files.entrySet()) {
      File file = entry.getValue();
      if (file.size() > MAX_BYTES || alone.contains(entry.getKey())) {
        batches.add(new Batch(new TreeMap<>(Map.of(entry.getKey(), file))));
        continue;
      }
      open.put(entry.getKey(), file);
      bytes += file.size();
      chars += file.path().length() + 8;
      if (bytes > MAX_BYTES || chars > MAX_PATH_CHARS) {
        batches.add(new Batch(open));
        open = new TreeMap<>();
        bytes = 0;
        chars = 0;
      }
    }
    if (!open.isEmpty()) {
      batches.add(new Batch(open));
    }
    return batches;
  }

  long size() {
    return files.values().stream().mapToLong(File::size).sum();
  }

  /** Returns a name that a later download gives to the same files, unless they have changed. */
  String name() {
    return Hashes.of(files.toString(), 32);
  }

  @Override
  public String toString() {
    return files.size() == 1 ? files.firstKey() : files.firstKey() + " or a file after it";
  }
}
