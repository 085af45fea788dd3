package dev.launch.internal.logs;

import dev.launch.RunSpec;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/**
 * Runs a user's regular expression on a line. One that backtracks for ever, or overflows the stack,
 * must not hold up the thread that reads the log.
 */
public final class UserPattern {
  private static final class TooSlow extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /** A text that lets itself be read a limited number of times. */
  private static final class Rationed implements CharSequence {
    private final String text;
    private long readsLeft;

    /** Quadratic time is allowed for, which any pattern that starts with {@code .*} takes. */
    Rationed(String text) {
      this.text = text;
      readsLeft = 1_000_000 + 4L * text.length() * text.length();
    }

    @Override
    public char charAt(int index) {
      if (readsLeft-- < 0) {
        throw new TooSlow();
      }
      return text.charAt(index);
    }

    @Override
    public int length() {
      return text.length();
    }

    @Override
    public CharSequence subSequence(int start, int end) {
      return text.substring(start, end);
    }

    @Override
    public String toString() {
      return text;
    }
  }

  private UserPattern() {}

  /** Returns what the search gives, or nothing if the pattern cannot cope with the text. */
  public static <T> Optional<T> search(Pattern pattern, String text, Function<Matcher, T> search) {
    try {
      return Optional.of(search.apply(pattern.matcher(new Rationed(text))));
    } catch (TooSlow | StackOverflowError e) {
      return Optional.empty();
    }
  }

  /**
   * Returns whether the pattern is found. If it cannot cope, this logs that and returns {@code
   * otherwise}.
   */
  public static boolean finds(Pattern pattern, String text, boolean otherwise) {
    Optional<Boolean> found = search(pattern, text, Matcher::find);
    if (found.isEmpty()) {
      LoggerFactory.getLogger(RunSpec.class).warn(describeFailure(pattern));
    }
    return found.orElse(otherwise);
  }

  /** Returns the warning for a line on which {@link #search} gave nothing. */
  public static String describeFailure(Pattern pattern) {
    return "The pattern "
        + pattern
        + " took too much time or stack on a line, which was passed over";
  }
}
