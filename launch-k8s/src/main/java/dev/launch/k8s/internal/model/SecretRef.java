package dev.launch.k8s.internal.model;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A Secret, or one key of it, whose values a run's containers get. Its text is a stored format.
 *
 * @param key empty for all
 * @param optional whether the containers also start without it
 */
public record SecretRef(String name, String key, boolean optional) {
  /** Reads what {@link #write} wrote. */
  public static List<SecretRef> parse(String text) {
    List<SecretRef> refs = new ArrayList<>();
    for (String ref : text.split(",", -1)) {
      String[] parts = ref.replace("?", "").split("/", 2);
      if (!parts[0].isEmpty()) {
        refs.add(new SecretRef(parts[0], parts.length > 1 ? parts[1] : "", ref.endsWith("?")));
      }
    }
    return List.copyOf(refs);
  }

  /** Writes them as in {@code tokens/hub,wandb?}. */
  public static String write(Collection<SecretRef> refs) {
    return refs.stream()
        .map(ref -> ref.name + (ref.key.isEmpty() ? "" : "/" + ref.key) + (ref.optional ? "?" : ""))
        .collect(Collectors.joining(","));
  }
}
