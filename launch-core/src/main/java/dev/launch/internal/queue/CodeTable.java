package dev.launch.internal.queue;

import dev.launch.Code;
import dev.launch.LaunchException;
import java.lang.ref.SoftReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Items' code in PostgreSQL, once for each hash. */
final class CodeTable {
  private static final Logger log = LoggerFactory.getLogger(CodeTable.class);

  private final Database database;

  /** Spares reading the code again with each item, until the JVM needs the memory. */
  private final Map<String, SoftReference<Code>> known = new ConcurrentHashMap<>();

  CodeTable(Database database) {
    this.database = database;
  }

  /**
   * Stores the code unless it is there, and keeps it from being removed while its item is inserted.
   */
  void put(Code code) {
    if (database
        .query(
            "UPDATE launch_code SET stored_at = now() WHERE hash = ? RETURNING 1",
            result -> true,
            code.hash())
        .isEmpty()) {
      database.execute(
          "INSERT INTO launch_code (hash, files) VALUES (?, ?) ON CONFLICT DO NOTHING",
          code.hash(),
          code.toJson());
    }
    remember(code);
  }

  /** Returns null if it has just been removed with its last item. */
  @Nullable Code get(String hash) {
    SoftReference<Code> cached = known.get(hash);
    Code code = cached == null ? null : cached.get();
    return code != null
        ? code
        : database
            .query(
                "SELECT files FROM launch_code WHERE hash = ?", result -> result.getString(1), hash)
            .stream()
            .map(Code::fromJson)
            .map(this::remember)
            .findAny()
            .orElse(null);
  }

  private Code remember(Code code) {
    known.values().removeIf(reference -> reference.get() == null);
    known.put(code.hash(), new SoftReference<>(code));
    return code;
  }

  /**
   * Removes code that no item has, unless an item may be on its way. A failure only leaves it for
   * the next time.
   */
  void removeUnused() {
    try {
      database.execute(
          "DELETE FROM launch_code WHERE stored_at < now() - interval '1 minute' AND NOT EXISTS (SELECT FROM launch_items WHERE code_hash = hash)");
    } catch (LaunchException e) {
      log.warn("Code that no item has stays for now. {}", e.getMessage());
    }
  }
}
