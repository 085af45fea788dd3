package dev.launch.internal.diagnosis;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the stacks that faulthandler prints, each behind the line that the runner writes. */
final class Stacks {
  private static final Pattern HEADING =
      Pattern.compile("launch-stack: rank=(\\d{0,7}) pid=(\\d++) parent=(\\d++)");
  private static final int MAX_STACKS = 256;
  private static final int MAX_FRAMES = 100;

  /** Where a rank blocks for its peers. DDP and FSDP do so in the backward pass. */
  private static final Pattern WAITS_FOR_PEERS =
      Pattern.compile(
          "torch/(distributed/|nn/parallel/distributed\\.py|autograd/(graph|__init__)\\.py)|deepspeed/comm/|horovod/|mpi4py/|multihost_utils\\.py");

  /**
   * The main thread of one process.
   *
   * @param frames the innermost first
   */
  record Stack(@Nullable Integer rank, String pid, String parent, List<Frame> frames) {
    /**
     * Returns the innermost call in the user's code. A forked loader also shows its parent's,
     * further out.
     */
    Optional<Frame> location() {
      return frames.stream()
          .takeWhile(frame -> !frame.function().equals("_worker_loop"))
          .filter(Frame::isUsers)
          .findFirst();
    }

    boolean waitsForPeers() {
      return frames.stream()
          .takeWhile(frame -> !frame.isUsers())
          .anyMatch(frame -> WAITS_FOR_PEERS.matcher(frame.file()).find());
    }

    boolean joinsSpawned() {
      return frames.stream()
          .takeWhile(frame -> !frame.isUsers())
          .anyMatch(frame -> frame.file().endsWith("torch/multiprocessing/spawn.py"));
    }

    boolean waitsForItsLoader() {
      return frames.stream().anyMatch(frame -> frame.function().equals("_try_get_data"));
    }
  }

  private final List<Stack> stacks = new ArrayList<>();
  private boolean inStack;

  /** Takes a line, and returns whether the stacks have begun. */
  boolean accept(String line) {
    Matcher heading = HEADING.matcher(line);
    if (heading.matches()) {
      inStack = stacks.size() < MAX_STACKS;
      if (inStack) {
        Integer rank = heading.group(1).isEmpty() ? null : Integer.valueOf(heading.group(1));
        stacks.add(new Stack(rank, heading.group(2), heading.group(3), new ArrayList<>()));
      }
    } else if (inStack) {
      List<Frame> frames = stacks.get(stacks.size() - 1).frames();
      Frame frame = Frame.parse(line);
      if (line.matches("(Current thread|Thread) 0x.*")) {
        frames.clear(); // the main thread comes last
      } else if (frame != null && frames.size() < MAX_FRAMES) {
        frames.add(frame);
      } else if (line.startsWith("Extension modules") || line.contains("Traceback (most")) {
        inStack = false;
      }
    }
    return !stacks.isEmpty();
  }

  List<Stack> all() {
    return stacks.stream().filter(stack -> !stack.frames().isEmpty()).toList();
  }
}
