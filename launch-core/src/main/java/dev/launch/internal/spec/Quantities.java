package dev.launch.internal.spec;

import dev.launch.internal.errors.Require;
import java.math.BigDecimal;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Quantities as Kubernetes writes them, such as {@code 500m} and {@code 16Gi}. */
public final class Quantities {
  private static final Pattern FORM =
      Pattern.compile("(\\d+(?:\\.\\d*)?|\\.\\d+)([eE][+-]?\\d{1,2}|[KMGTPE]i|[numkMGTPE])?");

  private static final Map<String, Integer> POWERS_OF_TEN =
      Map.of("n", -9, "u", -6, "m", -3, "k", 3, "M", 6, "G", 9, "T", 12, "P", 15, "E", 18);
  private static final Map<String, Integer> POWERS_OF_TWO =
      Map.of("Ki", 10, "Mi", 20, "Gi", 30, "Ti", 40, "Pi", 50, "Ei", 60);
  private static final int MAX_LENGTH = 64;

  private Quantities() {}

  public static String check(String name, String quantity) {
    checkLength(name, quantity);
    Require.that(
        FORM.matcher(quantity).matches(),
        name
            + " must be a quantity such as "
            + (name.equals("cpu") ? "2 or 500m" : "2, 512Mi or 16Gi")
            + ", not '"
            + quantity
            + "'");
    return quantity;
  }

  /** Returns the amount in cores, bytes or units. It may have a sign, as in a manifest. */
  public static BigDecimal parse(String quantity) {
    checkLength("An amount", quantity);
    int start = quantity.startsWith("+") || quantity.startsWith("-") ? 1 : 0;
    Matcher parts = FORM.matcher(quantity).region(start, quantity.length());
    if (!parts.matches()) {
      throw new IllegalArgumentException("Not a quantity: '" + quantity + "'");
    }
    BigDecimal number = new BigDecimal(quantity.substring(0, parts.end(1)));
    String suffix = quantity.substring(parts.end(1));
    Integer powerOfTwo = POWERS_OF_TWO.get(suffix);
    if (powerOfTwo != null) {
      return number.multiply(BigDecimal.valueOf(1L << powerOfTwo));
    }
    Integer powerOfTen = POWERS_OF_TEN.get(suffix);
    return powerOfTen == null ? new BigDecimal(quantity) : number.scaleByPowerOfTen(powerOfTen);
  }

  private static void checkLength(String name, String quantity) {
    Require.that(
        quantity.length() <= MAX_LENGTH,
        name + " must be a quantity of " + MAX_LENGTH + " characters at most");
  }

  public static boolean isQuantity(String text) {
    return text.length() <= MAX_LENGTH && FORM.matcher(text).matches();
  }
}
