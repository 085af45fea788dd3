package dev.launch.internal.files;

import dev.launch.internal.files.FileSource.File;
import dev.launch.internal.os.FilePaths;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns the links of an output folder, such as {@code last.ckpt}, into the files that they lead to.
 * A download then makes no link, which could lead a later write out of its target.
 */
final class Links {
  private static final Logger log = LoggerFactory.getLogger(Links.class);
  private static final int MAX_HOPS = 40;

  private Links() {}

  /** Returns the regular file that each path stands for. */
  static NavigableMap<String, File> follow(FileSource.Listing listing, String mountPath) {
    NavigableMap<String, File> files = new TreeMap<>();
    listing.files().forEach(file -> files.put(file.path(), file));
    Map<String, String> toFolders = new TreeMap<>();
    for (String link : listing.links().keySet()) {
      String target = target(link, listing.links(), mountPath);
      if (target == null) {
        log.warn("The link {} leaves its output folder, and is passed over", link);
      } else if (files.containsKey(target)) {
        files.put(link, files.get(target));
      } else {
        toFolders.put(link, target);
      }
    }
    NavigableMap<String, File> all = new TreeMap<>(files);
    toFolders.forEach(
        (link, folder) ->
            within(files, folder).forEach((path, file) -> all.put(link + "/" + path, file)));
    return all;
  }

  /** Returns the files within a subfolder, by their paths from there. */
  static SortedMap<String, File> within(NavigableMap<String, File> files, String folder) {
    SortedMap<String, File> inside = new TreeMap<>();
    files
        .subMap(folder + "/", folder + (char) ('/' + 1))
        .forEach((path, file) -> inside.put(path.substring(folder.length() + 1), file));
    return inside;
  }

  /** Returns where a link ends, or null if it leaves the folder or leads in a circle. */
  private static @Nullable String target(String link, Map<String, String> links, String mountPath) {
    String path = link;
    for (int hops = 0; hops < MAX_HOPS; hops++) {
      String through = path;
      while (!links.containsKey(through)) {
        if (through.indexOf('/') < 0) {
          return path;
        }
        through = through.substring(0, through.lastIndexOf('/'));
      }
      String next =
          FilePaths.absolute(
              mountPath + "/" + through + "/..",
              links.get(through) + path.substring(through.length()));
      if (!next.startsWith(mountPath + "/")) {
        return null;
      }
      path = next.substring(mountPath.length() + 1);
    }
    return null;
  }
}
