package dev.launch.k8s.internal.json;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import org.jspecify.annotations.Nullable;

/** The API server's times, as epoch milliseconds with 0 for none. */
public final class Times {
  private Times() {}

  public static long millis(String text) {
    Instant time = parse(text, text.length());
    return time == null ? 0 : time.toEpochMilli();
  }

  /** Reads an RFC 3339 time from the start of the text, or returns null. */
  public static @Nullable Instant parse(String text, int length) {
    if (length < 20 || length > 35) {
      return null;
    }
    try {
      if (text.charAt(length - 1) != 'Z') {
        return OffsetDateTime.parse(text.substring(0, length)).toInstant();
      }
      // The JDK's parser would cost as much as reading the rest of a pod.
      long day =
          LocalDate.of(digits(text, 0, 4), digits(text, 5, 7), digits(text, 8, 10)).toEpochDay();
      long second =
          day * 86_400
              + digits(text, 11, 13) * 3600L
              + digits(text, 14, 16) * 60L
              + digits(text, 17, 19);
      long nanos = length > 21 ? digits(text, 20, length - 1) : 0;
      for (int i = length; i < 30; i++) {
        nanos *= 10;
      }
      return Instant.ofEpochSecond(second, nanos);
    } catch (DateTimeException | NumberFormatException e) {
      return null;
    }
  }

  /** Rounds up, as far as a field of the API can hold. */
  public static long wholeSeconds(Duration duration) {
    return Math.min(Integer.MAX_VALUE - 1, duration.getSeconds())
        + (duration.getNano() > 0 ? 1 : 0);
  }

  private static int digits(String text, int from, int to) {
    return Integer.parseInt(text, from, to, 10);
  }
}
