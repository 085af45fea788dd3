package dev.launch.internal.chart;

/** Keeps text from being read as markup. */
public final class Html {
  private Html() {}

  public static String escape(Object text) {
    return text.toString()
        .replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;")
        .replace("'", "&#39;");
  }
}
