package dev.launch.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Random;
import java.util.UUID;

/** Short names made of hexadecimal digits. */
public final class Hashes {
  private Hashes() {}

  /** Returns the first digits of the text's SHA-256. */
  public static String of(String text, int digits) {
    return of(text.getBytes(UTF_8)).substring(0, digits);
  }

  /** Returns the whole SHA-256. */
  public static String of(byte[] bytes) {
    return HexFormat.of().formatHex(digest("SHA-256").digest(bytes));
  }

  /** Returns a new digest of an algorithm that the JDK has. */
  public static MessageDigest digest(String algorithm) {
    try {
      return MessageDigest.getInstance(algorithm);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("This JVM has no " + algorithm, e);
    }
  }

  public static String random(int digits) {
    return of(UUID.randomUUID().toString(), digits);
  }

  /**
   * Returns a generator whose numbers depend on this text alone, and are unrelated to those of a
   * similar text.
   */
  public static Random seeded(String text) {
    return new Random(Long.parseLong(of(text, 15), 16));
  }
}
