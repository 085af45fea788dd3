package dev.launch.internal.logs;

import dev.launch.LogLine;
import dev.launch.internal.errors.Failures;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Log lines that are pulled one at a time. */
public interface LogSource {
  /** Blocks for the next line. Returns null at the end, and once closed. */
  @Nullable LogLine next() throws InterruptedException;

  /**
   * Hands on all lines that are left. A source may do that with less work than {@link #next} takes.
   */
  default void drainTo(Consumer<? super LogLine> action) throws InterruptedException {
    for (LogLine line = next(); line != null; line = next()) {
      action.accept(line);
    }
  }

  /** Releases everything. Safe to repeat, and to call from any thread. */
  void close();

  default Stream<LogLine> stream() {
    Spliterator<LogLine> lines =
        new Spliterators.AbstractSpliterator<>(
            Long.MAX_VALUE, Spliterator.ORDERED | Spliterator.NONNULL) {
          @Override
          public boolean tryAdvance(Consumer<? super LogLine> action) {
            LogLine line = null;
            try {
              line = next();
            } catch (InterruptedException e) {
              throw Failures.interrupted(e);
            } finally {
              if (line == null) {
                close();
              }
            }
            if (line != null) {
              action.accept(line);
            }
            return line != null;
          }

          @Override
          public void forEachRemaining(Consumer<? super LogLine> action) {
            try {
              drainTo(action);
            } catch (InterruptedException e) {
              throw Failures.interrupted(e);
            } finally {
              close();
            }
          }
        };
    return StreamSupport.stream(lines, false).onClose(this::close);
  }
}
