package dev.launch.internal.store;

import dev.launch.Subscription;
import dev.launch.internal.concurrent.ChangeSignal;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;

/** Tells the threads of one JVM at once of the changes that it makes to a store. Thread-safe. */
public final class LocalChanges {
  public final ChangeSignal signal = new ChangeSignal();
  private final Set<Runnable> agents = new CopyOnWriteArraySet<>();

  /** With {@code offersWork}, agents look for items at once. */
  public void changed(boolean offersWork) {
    signal.changed();
    if (offersWork) {
      agents.forEach(Runnable::run);
    }
  }

  public Subscription onOffer(Runnable agent) {
    agents.add(agent);
    return () -> agents.remove(agent);
  }
}
