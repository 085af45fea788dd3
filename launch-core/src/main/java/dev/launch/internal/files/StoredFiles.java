package dev.launch.internal.files;

import static java.util.Objects.requireNonNull;

import dev.launch.RunFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/**
 * An output folder of any runner.
 *
 * @param mountPath where the run saw the folder, by which its absolute links are understood
 */
public record StoredFiles(String id, String mountPath, Supplier<FileSource> sources)
    implements RunFiles {

  @Override
  public List<Entry> list() {
    try (FileSource source = sources.get()) {
      return Links.follow(new Retries("list " + this).call(source::list), mountPath)
          .entrySet()
          .stream()
          .map(file -> Entry.of(file.getKey(), file.getValue().size()))
          .toList();
    }
  }

  @Override
  public void download(String path, Path target, ProgressListener listener) {
    Download download =
        new Download(this, requireNonNull(path), requireNonNull(target), requireNonNull(listener));
    try (FileSource source = sources.get()) {
      download.from(source);
    }
  }

  @Override
  public void delete() {
    try (FileSource source = sources.get()) {
      new Retries("delete " + this)
          .call(
              () -> {
                source.deleteAll();
                return true;
              });
    }
  }

  @Override
  public String toString() {
    return "the files of '" + id + "'";
  }
}
