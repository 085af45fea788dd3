package dev.launch.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.UUID;

/** Short names made of hexadecimal digits. */
public final class Hashes {
  private Hashes() {}

  /** Returns the first digits of the text's SHA-256. */
  public static String of(String text, int digits) {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return HexFormat.of().formatHex(hash).substring(0, digits);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every JVM has SHA-256", e);
    }
  }

  public static String random(int digits) {
    return of(UUID.randomUUID().toString(), digits);
  }
}
