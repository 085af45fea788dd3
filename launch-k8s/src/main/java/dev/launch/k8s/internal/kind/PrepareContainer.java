package dev.launch.k8s.internal.kind;

import java.util.Collection;

/**
 * The init container that unpacks a run's code, checks its folders, and waits for rank 0's name.
 * Rendering writes it, and the rules read how it ended.
 */
public final class PrepareContainer {
  public static final String NAME = "launch-prepare";

  /** Its exit code if the image lacks a program, as a shell's is. */
  public static final int LACKS_TOOL = 127;

  /** Its exit code if a check fails. Its output says why. */
  public static final int REFUSED = 78;

  private PrepareContainer() {}

  /** Returns a script that names the first of these programs that is missing, and exits. */
  public static String requireTools(Collection<String> tools) {
    return "for tool in %s; do command -v $tool >/dev/null || { echo $tool; exit %d; }; done"
        .formatted(String.join(" ", tools), LACKS_TOOL);
  }

  /** Returns whether a container runtime's message says that it did not find the program. */
  public static boolean lacksShell(String startError) {
    return startError.contains("executable file") && startError.contains("not found");
  }

  /** Returns the words for an image that lacks a program. */
  public static String lacks(String image, String tool) {
    return "The image %s has no %s, which Launch needs for code, folders and nodes. Name an image that has it with helperImage(\"busybox:1.36\") on the runner's builder"
        .formatted(image, tool.strip());
  }
}
