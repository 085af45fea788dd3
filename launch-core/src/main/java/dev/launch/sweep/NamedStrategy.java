package dev.launch.sweep;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A strategy that says what it is, so that a sweep can refuse another.
 *
 * @param builtIn whether it is ours, and so may be asked again for trials that are stored
 */
record NamedStrategy(
    String declaredName, SearchSpace parameters, SearchStrategy chooser, boolean builtIn)
    implements SearchStrategy {
  @Override
  public Optional<Map<String, Object>> next(List<Trial> earlier) {
    return chooser.next(earlier);
  }

  @Override
  public Optional<SearchSpace> declaredSpace() {
    return Optional.of(parameters);
  }

  @Override
  public String toString() {
    return declaredName;
  }
}
