package dev.launch.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.postgresql.ds.PGSimpleDataSource;
import org.testcontainers.postgresql.PostgreSQLContainer;

/** A real PostgreSQL: in Docker where that runs, and else from native programs. */
public final class TestPostgres implements AutoCloseable {
  /** Serves until its standard input closes. PostgreSQL refuses to run as root. */
  private static final String SERVE =
      """
      set -eu
      bin=$1 port=$2 dir=$(mktemp -d) as=()
      trap '"${as[@]}" "$bin/pg_ctl" -s -D "$dir" -m immediate stop; rm -rf "$dir"' EXIT
      if [[ $EUID = 0 ]]; then
        chown nobody "$dir"
        # The one capability lets it reach programs under root's home.
        as=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
        "${as[@]}" test -x "$bin/initdb" || as+=(--inh-caps=+dac_override --ambient-caps=+dac_override --securebits=+no_setuid_fixup)
      fi
      cd "$dir"
      "${as[@]}" "$bin/initdb" -D "$dir" -U launch -A trust -E UTF8 --no-locale --no-sync >/dev/null
      "${as[@]}" "$bin/pg_ctl" -s -w -D "$dir" -l "$dir/log" -o "-h 127.0.0.1 -p $port -k $dir" start
      echo ready
      while read -r _; do
        "${as[@]}" "$bin/pg_ctl" -s -w -D "$dir" -l "$dir/log" -m immediate restart
        echo ready
      done
      """;

  private final String url;
  private final Runnable stop;
  private final Callable<?> restart;

  public TestPostgres() throws IOException {
    if (Programs.dockerRuns()) {
      PostgreSQLContainer container = new PostgreSQLContainer("postgres:17");
      container.start();
      url =
          container.getJdbcUrl()
              + "&user="
              + container.getUsername()
              + "&password="
              + container.getPassword();
      stop = container::stop;
      restart =
          () -> {
            execute(
                url,
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()");
            return url;
          };
      return;
    }
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Process server =
        new ProcessBuilder(
                "setsid",
                "--wait",
                "bash",
                "-c",
                SERVE,
                "postgres",
                Programs.fetch("postgres").toString(),
                "" + port)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    if (!"ready".equals(server.inputReader(UTF_8).readLine())) {
      throw new IOException("PostgreSQL did not start");
    }
    url = "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=launch";
    restart =
        () -> {
          server.getOutputStream().write('\n');
          server.getOutputStream().flush();
          return server.inputReader(UTF_8).readLine();
        };
    stop =
        () -> {
          try {
            server.getOutputStream().close();
            server.onExit().join();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
  }

  /** Starts one for a static field. */
  public static TestPostgres start() {
    try {
      return new TestPostgres();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the JDBC URL of a new, empty schema. */
  public String newSchema() throws SQLException {
    String name = "s" + UUID.randomUUID().toString().replace("-", "");
    execute(url, "CREATE SCHEMA " + name);
    return url + "&currentSchema=" + name;
  }

  public static void execute(String url, String sql) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  public static DataSource dataSource(String url) {
    PGSimpleDataSource source = new PGSimpleDataSource();
    source.setUrl(url);
    return source;
  }

  /**
   * Stops the server as a crash would, and starts it again. In a container it only ends every
   * session.
   */
  public void restart() throws Exception {
    restart.call();
  }

  @Override
  public void close() {
    stop.run();
  }
}
