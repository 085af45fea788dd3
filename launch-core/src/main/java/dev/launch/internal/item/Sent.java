package dev.launch.internal.item;

/** Whether an item's present attempt has been submitted. The names are a stored format. */
public enum Sent {
  /** It has no run, so it takes no room under a limit, and may go to any of its runners. */
  NOT_SENT,
  /** A submit may have arrived. The attempt stays with its runner, which alone can tell. */
  MAYBE_SENT,
  /** Its run is known. */
  SENT
}
