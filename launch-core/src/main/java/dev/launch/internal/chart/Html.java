package dev.launch.internal.chart;

import java.util.stream.Stream;

/** Writes HTML in which text stays text. */
public final class Html {
  private Html() {}

  /** Returns the start of a page, up to its body. */
  public static String head(String title, String style) {
    return format(
            "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'><title>%s</title>",
            title)
        + "<style>body { font: 14px/1.5 system-ui, sans-serif; max-width: 76em; margin: 2em auto; padding: 0 1em; color: #222 }\n"
        + "table { border-collapse: collapse } th, td { padding: .25em .7em; text-align: right; border-bottom: 1px solid #ddd }\n"
        + style
        + "</style>";
  }

  /** Puts an escaped value in the place of each {@code %s}. */
  @SuppressWarnings("AnnotateFormatMethod") // callers hand the markup on
  public static String format(String markup, Object... values) {
    return markup.formatted(Stream.of(values).map(Html::escape).toArray());
  }

  public static String escape(Object text) {
    return text.toString()
        .replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;")
        .replace("'", "&#39;");
  }
}
