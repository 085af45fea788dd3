package dev.launch.k8s.internal.render;

import dev.launch.internal.errors.Require;
import dev.launch.internal.text.Hashes;
import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;

/** Turns any text into names and label values. Ids map to names for good: never change how. */
public final class Names {
  private static final Pattern LABEL_VALUE =
      Pattern.compile("[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?");
  private static final Pattern ACCENTS = Pattern.compile("\\p{M}");
  private static final Pattern SEPARATORS = Pattern.compile("[^a-z0-9]+");
  private static final int HASH_DIGITS = 12;

  private Names() {}

  /** Returns the one name that this id has, so that the API server keeps it unique. */
  static String ofId(String owner, String id, int maxLength) {
    return slug(id, maxLength - HASH_DIGITS - 1)
        + "-"
        + Hashes.of(owner.length() + ":" + owner + id, HASH_DIGITS);
  }

  static String unique(String stem, int maxLength) {
    return slug(stem, maxLength - 11) + "-" + Hashes.random(10);
  }

  static boolean isUsable(String name) {
    return Require.isDnsLabel(name) && Character.isLetter(name.charAt(0));
  }

  static boolean isLabelValue(String text) {
    return LABEL_VALUE.matcher(text).matches();
  }

  public static String ownerLabel(String owner) {
    return isLabelValue(owner) ? owner : slug(owner, 40) + "-" + Hashes.of(owner, HASH_DIGITS);
  }

  public static String idLabel(String id) {
    return Hashes.of(id, 32);
  }

  private static String slug(String text, int maxLength) {
    String plain = ACCENTS.matcher(Normalizer.normalize(text, Normalizer.Form.NFD)).replaceAll("");
    String slug = SEPARATORS.matcher(plain.toLowerCase(Locale.ROOT)).replaceAll("-");
    slug = slug.startsWith("-") ? slug.substring(1) : slug;
    slug = slug.isEmpty() || !Character.isLetter(slug.charAt(0)) ? "run-" + slug : slug;
    slug = slug.substring(0, Math.min(slug.length(), maxLength));
    return slug.endsWith("-") ? slug.substring(0, slug.length() - 1) : slug;
  }
}
