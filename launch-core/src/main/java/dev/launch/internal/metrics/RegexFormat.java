package dev.launch.internal.metrics;

import dev.launch.LogLine;
import dev.launch.internal.logs.Terminal;
import dev.launch.internal.logs.UserPattern;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads by a user's regular expression. See {@link MetricPattern#of}. */
record RegexFormat(Pattern pattern) implements Format {
  private static final int MAX_MATCHED_CHARS = 4096;

  @Override
  public void read(LogLine line, List<String> pieces, Findings findings) {
    for (String piece : pieces) {
      String end = Terminal.end(piece, MAX_MATCHED_CHARS);
      UserPattern.search(pattern, end, found -> matches(found, end, end.length() < piece.length()))
          .ifPresentOrElse(
              draft -> {
                findings.ofLine().values.putAll(draft.values);
                if (draft.step != null) {
                  findings.ofLine().step = draft.step;
                }
              },
              () -> findings.warn(pattern.pattern(), UserPattern.describeFailure(pattern)));
    }
  }

  private Draft matches(Matcher found, String text, boolean wasCut) {
    String regex = pattern.pattern();
    boolean named = regex.contains("(?<name>") && regex.contains("(?<value>");
    Draft draft = new Draft();
    while (found.find()) {
      if (wasCut && found.start() == 0) {
        continue; // its name may be the end of a longer one
      }
      if (regex.contains("(?<step>")) {
        draft.add("step", number(text, found.start("step"), found.end("step")));
      }
      if (named) {
        draft.add(found.group("name"), number(text, found.start("value"), found.end("value")));
      } else {
        draft.add(found.group(1), number(text, found.start(2), found.end(2)));
      }
    }
    return draft;
  }

  private static @Nullable String number(String text, int start, int end) {
    return start < end ? Numbers.whole(text, start, end) : null;
  }
}
