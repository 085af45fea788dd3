package dev.launch.internal.chart;

import com.google.errorprone.annotations.FormatMethod;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Lines and marks on two axes. What lies beyond an axis is drawn at its end. Not thread-safe. */
public final class Chart {
  public static final String STYLE =
      """
      svg { width: 100%; height: auto; font-size: 12px }
      svg text { fill: #555 }
      svg path { fill: none; stroke: currentColor; stroke-linejoin: round; stroke-linecap: round }
      svg .grid { color: #e6e6e6 }
      svg .dot { stroke-width: 6 }
      svg .cross, svg .beyond { stroke-width: 1.4 }
      """;

  private static final int LEFT = 76;
  private static final int RIGHT = 20;
  private static final int TOP = 10;
  private static final int BOTTOM = 42;

  /** The shapes of marks. */
  public enum Mark {
    DOT("h0"),
    CROSS("m-3 -3l6 6m0 -6l-6 6"),
    BEYOND("m0 -4l4 4l-4 4l-4 -4z");

    private final String path;

    Mark(String path) {
      this.path = path;
    }
  }

  /** A place on the two axes. */
  public record Point(double x, double y) {}

  private final int width;
  private final int height;
  private final Axis across;
  private final Axis up;
  private final StringBuilder svg = new StringBuilder();

  public Chart(int width, int height, String xName, Axis across, String yName, Axis up) {
    this.width = width;
    this.height = height;
    this.across = across;
    this.up = up;
    add(
        "<svg viewBox='0 0 %d %d' role=img aria-label='%s against %s'>",
        width, height, Html.escape(yName), Html.escape(xName));
    across.ticks.forEach(
        (value, label) ->
            add(
                "<path class=grid d='M%.1f %dV%d'/><text x=%.1f y=%d text-anchor=middle>%s</text>",
                x(value),
                TOP,
                height - BOTTOM,
                x(value),
                height - BOTTOM + 16,
                Html.escape(label)));
    up.ticks.forEach(
        (value, label) ->
            add(
                "<path class=grid d='M%d %.1fH%d'/><text x=%d y=%.1f text-anchor=end>%s</text>",
                LEFT, y(value), width - RIGHT, LEFT - 6, y(value) + 4, Html.escape(label)));
    add(
        "<text x=%d y=%d text-anchor=middle>%s</text>",
        (LEFT + width - RIGHT) / 2, height - 6, title(xName, across));
    add(
        "<text transform='translate(12 %d) rotate(-90)' text-anchor=middle>%s</text>",
        (TOP + height - BOTTOM) / 2, title(yName, up));
  }

  private static String title(String name, Axis axis) {
    return Html.escape(name) + (axis.isLog() ? " (log scale)" : "");
  }

  /** Draws a line, leaving out the points that are NaN. */
  public void line(List<Point> points, String cssClass, String tooltip) {
    String path =
        points.stream()
            .filter(point -> !Double.isNaN(point.y()))
            .map(this::place)
            .collect(Collectors.joining("L"));
    if (!path.isEmpty()) {
      add(
          "<path class='line %s' d='M%s'><title>%s</title></path>",
          cssClass, path, Html.escape(tooltip));
    }
  }

  /** Draws a mark, unless its value is NaN. */
  public void mark(Point point, Mark wanted, String cssClass, String tooltip) {
    if (!Double.isNaN(point.y())) {
      Mark mark = up.holds(point.y()) ? wanted : Mark.BEYOND;
      add(
          "<path class='%s %s' d='M%s%s'><title>%s</title></path>",
          mark.name().toLowerCase(Locale.ROOT),
          cssClass,
          place(point),
          mark.path,
          Html.escape(tooltip));
    }
  }

  private String place(Point point) {
    return Math.round(x(point.x()) * 10) / 10.0 + " " + Math.round(y(point.y()) * 10) / 10.0;
  }

  private double x(double value) {
    return LEFT + Math.max(0, Math.min(1, across.share(value))) * (width - LEFT - RIGHT);
  }

  private double y(double value) {
    return height - BOTTOM - Math.max(0, Math.min(1, up.share(value))) * (height - TOP - BOTTOM);
  }

  @FormatMethod
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values));
  }

  public String toSvg() {
    return svg + "</svg>";
  }
}
