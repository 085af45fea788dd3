package dev.launch.internal.item;

import dev.launch.Code;
import dev.launch.RunSpec;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An item's spec as it is stored. Its JSON is parsed, and its code read, only when it is needed.
 */
public final class ItemSpec {
  private final String json;
  private final @Nullable String codeHash;
  private final Function<String, Code> codes;
  private volatile @Nullable RunSpec bare;

  /** {@code json} has no code, which many items may share. {@code codes} gives that by its hash. */
  public ItemSpec(String json, @Nullable String codeHash, Function<String, Code> codes) {
    this.json = json;
    this.codeHash = codeHash;
    this.codes = codes;
  }

  public static ItemSpec of(RunSpec spec) {
    RunSpec withoutCode = spec.withoutCode();
    Optional<Code> code = spec.code();
    ItemSpec stored =
        new ItemSpec(
            withoutCode.toJson(), code.map(Code::hash).orElse(null), hash -> code.orElseThrow());
    stored.bare = withoutCode;
    return stored;
  }

  public String json() {
    return json;
  }

  public @Nullable String codeHash() {
    return codeHash;
  }

  /**
   * Returns the spec without its code.
   *
   * @throws IllegalArgumentException if it has a setting that this release does not know
   */
  public RunSpec bare() {
    RunSpec parsed = bare;
    if (parsed == null) {
      parsed = RunSpec.fromJson(json);
      bare = parsed;
    }
    return parsed;
  }

  /** May read from the store. */
  public Optional<Code> code() {
    return Optional.ofNullable(codeHash).map(codes);
  }

  /** Returns a spec of this item with the item's code. May read from the store. */
  public RunSpec withCode(RunSpec spec) {
    return code().map(code -> spec.toBuilder().code(code).build()).orElse(spec);
  }

  public boolean isSameAs(ItemSpec other) {
    return json.equals(other.json) && Objects.equals(codeHash, other.codeHash);
  }
}
