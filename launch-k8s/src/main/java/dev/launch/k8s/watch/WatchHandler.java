package dev.launch.k8s.watch;

import dev.launch.LaunchException;
import org.slf4j.LoggerFactory;

/**
 * Hears what a {@link ResumingWatch} sees. Yours to implement. Calls come in order on the watch's
 * own thread, so they should return promptly. An exception is logged, and the watch goes on.
 *
 * @param <T> what is kept of an object
 */
public interface WatchHandler<T> {
  /** The object is new or has changed. */
  void updated(T object);

  /** The object was deleted, or stopped matching the selector. This is its last state. */
  void deleted(T object);

  /** A fresh list lacks the object, so its last state is unknown. By default, {@link #deleted}. */
  default void vanished(T lastSeen) {
    deleted(lastSeen);
  }

  /** A whole list has been delivered. */
  default void listed() {}

  /** The watch is connected, for the first time or after a failure. */
  default void connected() {}

  /** A list or watch failed, and will be tried again. By default this logs a warning. */
  default void failed(LaunchException problem) {
    LoggerFactory.getLogger(ResumingWatch.class).warn("{}", problem.getMessage());
  }
}
