package dev.launch.internal.format;

import dev.launch.internal.util.Require;
import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Quantities as Kubernetes writes them, for code that has no Kubernetes client. */
public final class Quantities {
  private static final Pattern FORM =
      Pattern.compile("(\\d+(?:\\.\\d*)?|\\.\\d+)([eE][+-]?\\d{1,2}|[KMGTPE]i|[numkMGTPE])?");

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

  /** Returns the amount in cores, bytes or units. */
  public static BigDecimal parse(String quantity) {
    checkLength("An amount", quantity);
    Matcher parts = FORM.matcher(quantity);
    if (!parts.matches()) {
      throw new IllegalArgumentException("Not a quantity: '" + quantity + "'");
    }
    BigDecimal number = new BigDecimal(parts.group(1));
    String suffix = parts.group(2);
    if (suffix == null) {
      return number;
    }
    if (suffix.endsWith("i")) {
      return number.multiply(BigDecimal.valueOf(1024).pow("KMGTPE".indexOf(suffix.charAt(0)) + 1));
    }
    return suffix.length() > 1
        ? new BigDecimal(quantity)
        : number.scaleByPowerOfTen(3 * ("num kMGTPE".indexOf(suffix) - 3));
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
