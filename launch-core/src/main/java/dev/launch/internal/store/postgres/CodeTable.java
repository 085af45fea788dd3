package dev.launch.internal.store.postgres;

import dev.launch.Code;
import dev.launch.LaunchException;
import java.lang.ref.SoftReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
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
  void put(Code code, Database where) {
    // In a caller's long transaction, these locks hold up no other enqueue of the same code.
    String touch =
        """
        UPDATE launch_code SET stored_at = now() WHERE hash = (SELECT hash FROM launch_code WHERE hash = ? FOR NO KEY UPDATE SKIP LOCKED);
        SELECT FROM launch_code WHERE hash = ? FOR KEY SHARE
        """;
    if (!where.returnsRows(touch, code.hash(), code.hash())) {
      where.execute(
          "INSERT INTO launch_code (hash, files) VALUES (?, ?) ON CONFLICT DO NOTHING",
          code.hash(),
          code.toJson());
    }
    remember(code);
  }

  /** Throws if it has been removed with its last item. */
  Code get(String hash) {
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
            .orElseThrow(
                () ->
                    new LaunchException(
                        LaunchException.Reason.NOT_FOUND,
                        "The item's code was deleted with its last item"));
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
          """
          DELETE FROM launch_code WHERE hash IN (SELECT hash FROM launch_code WHERE stored_at < now() - interval '1 minute'
            AND NOT EXISTS (SELECT FROM launch_items WHERE code_hash = hash)
            AND NOT EXISTS (SELECT FROM launch_ends WHERE code_hash = hash) FOR UPDATE SKIP LOCKED)
          """);
    } catch (LaunchException e) {
      log.warn("Code that no item has stays for now. {}", e.getMessage());
    }
  }
}
