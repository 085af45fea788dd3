package dev.launch.k8s.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import dev.launch.RunFiles;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.files.FileSource;
import dev.launch.internal.files.StoredFiles;
import dev.launch.internal.text.Shell;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.PrepareContainer;
import dev.launch.k8s.internal.render.FilesAccess;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An output folder on a claim, read with the programs that both GNU and BusyBox have. */
public final class ClaimFolder implements FileSource {
  private static final List<String> TOOLS =
      List.of("find", "stat", "readlink", "cat", "head", "tail", "md5sum", "rm", "chmod");

  /** A name may hold anything but NUL and two slashes in a row. */
  private static final String LIST_FILES = "find . -type f -exec stat -c '%s %Y %a %n//' {} +";

  private static final String LIST_LINKS =
      "find . -type l -exec sh -c 'for link; do printf \"%s\\0%s\\0\" \"$link\" \"$(readlink \"$link\")\"; done' sh {} +";

  private final FilesPod pod;
  private final String image;
  private @Nullable RemoteShell shell;

  private ClaimFolder(FilesPod pod, String image) {
    this.pod = pod;
    this.image = image;
  }

  /**
   * Returns the folder's files. It sends no request.
   *
   * @param login a Secret for pulling the image, which is made anew since the run's may have gone
   * @param startGracePeriod how long trouble in starting a pod gets to heal
   */
  public static RunFiles files(
      Api api,
      String namespace,
      FilesAccess access,
      @Nullable JsonObject login,
      Duration startGracePeriod) {
    return new StoredFiles(
        access.id(),
        access.path(),
        () ->
            new ClaimFolder(
                new FilesPod(api, namespace, access, login, startGracePeriod),
                Json.text(access.container(), "image")));
  }

  @Override
  public Listing list() throws IOException {
    Listing listing = new Listing(new ArrayList<>(), new HashMap<>());
    for (String line : output(LIST_FILES).split("//\n", -1)) {
      String[] fields = line.split(" ", 4);
      if (fields.length == 4) {
        listing
            .files()
            .add(
                new File(
                    fields[3].substring("./".length()),
                    Long.parseLong(fields[0]),
                    Long.parseLong(fields[1]),
                    (Integer.parseInt(fields[2], 8) & 0100) != 0));
      }
    }
    String[] links = output(LIST_LINKS).split("\0", -1);
    for (int index = 0; index + 1 < links.length; index += 2) {
      listing.links().put(links[index].substring("./".length()), links[index + 1]);
    }
    return listing;
  }

  /** The checksum comes from a second reading, which also shows a file that changed meanwhile. */
  @Override
  public String copy(List<File> files, long offset, OutputStream out) throws IOException {
    String names =
        files.stream().map(file -> Shell.word("./" + file.path())).collect(Collectors.joining(" "));
    String send = offset == 0 ? "cat \"$@\"" : "cat \"$@\" | tail -c +" + (offset + 1);
    String checksum = "cat \"$@\" | md5sum";
    if (files.size() == 1) {
      long size = files.get(0).size();
      send = offset == 0 ? send : "tail -c +" + (offset + 1) + " \"$1\"";
      // BusyBox's head is slow, so a large file goes through it only if it has grown.
      checksum =
          "if [ %d -gt 8388608 ] && [ \"$(stat -c %%s \"$1\")\" = %<d ]; then md5sum <\"$1\"; else head -c %<d \"$1\" | md5sum; fi"
              .formatted(size);
    }
    return run("set -- %s\nresult=$(%s >&3 & %s; wait $!)".formatted(names, send, checksum), out);
  }

  @Override
  public void deleteAll() throws IOException {
    output(
        "find . ! -name . -type d ! -perm -700 -exec chmod u+rwx {} \\;\n"
            + "find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +");
  }

  private String output(String script) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    run(script, out);
    return out.toString(UTF_8);
  }

  /** Returns what the script left in the variable {@code result}. */
  private String run(String script, OutputStream out) throws IOException {
    RemoteShell.Outcome outcome;
    RemoteShell open = shell != null ? shell : connect();
    shell = null;
    try {
      outcome = open.run(script, out);
      shell = open;
    } finally {
      if (shell == null) {
        open.close(); // the rest of the script's output may still come
      }
    }
    if (outcome.exitCode() != 0) {
      throw new FileSystemException(
          null, null, "exit code " + outcome.exitCode() + " in its pod: " + open.errors());
    }
    return outcome.result();
  }

  private RemoteShell connect() throws IOException {
    RemoteShell open = new RemoteShell(pod.shell());
    try {
      ByteArrayOutputStream missing = new ByteArrayOutputStream();
      String script =
          "cd " + FilesAccess.MOUNT + " && (" + PrepareContainer.requireTools(TOOLS) + ")";
      int exitCode = open.run(script, missing).exitCode();
      if (exitCode != 0) {
        throw Failures.unsupported(
            exitCode == PrepareContainer.LACKS_TOOL
                ? PrepareContainer.lacks(image, missing.toString(UTF_8))
                : "The user of the image " + image + " may not enter the output folder");
      }
      return open;
    } catch (IOException | RuntimeException e) {
      open.close();
      throw e;
    }
  }

  @Override
  public void close() {
    if (shell != null) {
      shell.close();
    }
    pod.close();
  }
}
