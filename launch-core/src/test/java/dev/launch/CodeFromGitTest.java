package dev.launch;

import static dev.launch.support.Folders.commit;
import static dev.launch.support.Folders.git;
import static dev.launch.support.Folders.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.BasicAuthenticator;
import com.sun.net.httpserver.HttpServer;
import dev.launch.support.Jvms;
import dev.launch.support.Programs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A commit gives the same code whatever the host's git is set to do. */
class CodeFromGitTest {
  @TempDir Path dir;

  static final class Reader {
    public static void main(String[] args) {
      try {
        System.out.println(Code.git(args[0], "main").hash());
      } catch (LaunchException e) {
        System.out.println(e.getMessage());
      }
    }
  }

  /** Returns the code's hash, or the refusal, in a JVM whose git has this global configuration. */
  private String readOnHost(String url, String config, Map<String, String> env) throws IOException {
    ProcessBuilder jvm = Jvms.of(Reader.class, List.of("-XX:TieredStopAtLevel=1"), url);
    jvm.environment().putAll(env);
    jvm.environment().put("GIT_CONFIG_NOSYSTEM", "1");
    jvm.environment().put("GIT_CONFIG_GLOBAL", write(dir, "config", config) + "/config");
    return Programs.run(jvm);
  }

  @Test
  void lineEndsLinksAndModesAreTheCommits() throws IOException {
    Path repository =
        write(dir.resolve("repository"), "run.sh", "#!/bin/sh\n", ".gitattributes", "*.sh text\n");
    Files.createSymbolicLink(repository.resolve("alias"), Path.of("run.sh"));
    commit(repository);
    String asOnWindows =
        "[core]\neol=crlf\nautocrlf=true\nsymlinks=false\nfileMode=false\nattributesFile="
            + write(dir, "attributes", "* text eol=crlf").resolve("attributes");

    assertThat(readOnHost(repository.toString(), asOnWindows, Map.of()))
        .isEqualTo(Code.directory(repository).hash());
  }

  @Test
  void anLfsPointerIsRefusedByName() throws IOException {
    Path repository =
        write(
            dir.resolve("repository"),
            ".gitattributes",
            "*.bin filter=lfs diff=lfs merge=lfs -text\n",
            "data/vocab.bin",
            "version https://git-lfs.github.com/spec/v1\noid sha256:"
                + "a".repeat(64)
                + "\nsize 9\n");
    commit(repository);

    assertThat(readOnHost(repository.toString(), "", Map.of()))
        .contains("data/vocab.bin", "git-lfs");
  }

  @Test
  void aSha256RepositoryIsRead() throws IOException {
    git(write(dir, "run.sh", "#!/bin/sh"), "init", "--quiet", "--object-format=sha256");
    String commit = commit(dir);

    for (String ref : List.of("main", commit, commit.substring(0, 10))) {
      assertThat(Code.git(dir.toUri().toString(), ref)).isEqualTo(Code.directory(dir));
    }
  }

  @Test
  void aLoginComesFromGitAskpass() throws IOException {
    Path repository = write(dir.resolve("repository"), "train.py", "");
    commit(repository);
    HttpServer server = serveWithPassword(repository);
    try {
      String url = "http://127.0.0.1:" + server.getAddress().getPort() + "/";
      Path askpass = write(dir, "askpass", "#!/bin/sh\necho hunter2").resolve("askpass");

      assertThat(readOnHost(url, "", Map.of("GIT_ASKPASS", askpass.toString())))
          .isEqualTo(Code.directory(repository).hash());
    } finally {
      server.stop(0);
    }
  }

  /** Serves git's protocol version 2: https://git-scm.com/docs/protocol-v2 */
  private static HttpServer serveWithPassword(Path repository) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server
        .createContext(
            "/",
            exchange -> {
              boolean isFirst = exchange.getRequestMethod().equals("GET");
              ProcessBuilder command =
                  new ProcessBuilder(
                      "git",
                      "upload-pack",
                      "--stateless-rpc",
                      isFirst ? "--advertise-refs" : "--",
                      repository.toString());
              command.environment().put("GIT_PROTOCOL", "version=2");
              Process git = command.start();
              exchange.getRequestBody().transferTo(git.getOutputStream());
              git.getOutputStream().close();
              exchange
                  .getResponseHeaders()
                  .add(
                      "Content-Type",
                      "application/x-git-upload-pack-" + (isFirst ? "advertisement" : "result"));
              exchange.sendResponseHeaders(200, 0);
              git.getInputStream().transferTo(exchange.getResponseBody());
              exchange.close();
            })
        .setAuthenticator(
            new BasicAuthenticator("test", UTF_8) {
              @Override
              public boolean checkCredentials(String user, String password) {
                return password.equals("hunter2");
              }
            });
    server.start();
    return server;
  }
}
