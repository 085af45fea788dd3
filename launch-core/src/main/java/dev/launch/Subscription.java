package dev.launch;

/** A listener's registration. Thread-safe. Implement it only as part of a {@link Runner}. */
public interface Subscription extends AutoCloseable {
  /** Starts no further calls to the listener. Does not block, and is safe to repeat. */
  @Override
  void close();
}
