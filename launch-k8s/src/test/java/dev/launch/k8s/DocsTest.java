package dev.launch.k8s;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.internal.diagnosis.ErrorPatterns;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.kind.Table;
import dev.launch.k8s.internal.kind.Tables;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.rules.PodEndRules;
import dev.launch.k8s.internal.rules.PodStartRules;
import dev.launch.k8s.internal.rules.StartBlocker;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class DocsTest {
  private static final Pattern TABLE =
      Pattern.compile("(?s)(<!-- table: (\\S+) -->\n).*?(<!-- end -->)");
  private static final List<Kind> KINDS = Kinds.BUILT_IN;

  static Stream<Path> pages() {
    return Stream.concat(
        Stream.of(Path.of("../README.md")),
        Stream.of("../docs", "../docs/guides")
            .flatMap(folder -> Stream.of(new File(folder).listFiles()))
            .map(File::toPath)
            .filter(file -> file.toString().endsWith(".md")));
  }

  @ParameterizedTest
  @MethodSource("pages")
  void linksLeadSomewhere(Path page) throws IOException {
    for (Matcher link =
            Pattern.compile("]\\(([\\w./-]*)(?:#([\\w-]+))?\\)").matcher(Files.readString(page));
        link.find(); ) {
      Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
      assertThat(target).exists();
      if (link.group(2) != null) {
        assertThat(Files.readAllLines(target))
            .as(link.group())
            .filteredOn(line -> line.startsWith("#"))
            .map(
                heading ->
                    heading
                        .replaceAll("[^\\w -]", "")
                        .strip()
                        .replace(' ', '-')
                        .toLowerCase(Locale.ROOT))
            .contains(link.group(2));
      }
    }
  }

  @Test
  void everySetterIsInTheTableOfSettings() {
    assertThat(Path.of("../docs/settings.md"))
        .content(UTF_8)
        .contains(
            Stream.of(RunSpec.Builder.class.getMethods())
                .filter(method -> method.getReturnType() == RunSpec.Builder.class)
                .map(method -> "`" + method.getName() + "`")
                .toList());
  }

  @ParameterizedTest
  @MethodSource("pages")
  void tablesEqualTheCode(Path page) throws IOException {
    String expected =
        TABLE
            .matcher(Files.readString(page))
            .replaceAll(
                found ->
                    Matcher.quoteReplacement(
                        found.group(1) + table(found.group(2)) + found.group(3)));
    if (System.getProperty("launch.writeDocs") != null) {
      Files.writeString(page, expected);
    }
    assertThat(page).content(UTF_8).isEqualTo(expected);
  }

  @Test
  void samplesCompile(@TempDir Path dir) throws IOException {
    StringBuilder source = new StringBuilder("import static org.junit.jupiter.api.Assertions.*;");
    Stream.of(
            "",
            ".agent",
            ".sweep",
            ".local",
            ".image",
            ".spi",
            ".testing",
            ".k8s",
            ".k8s.insight",
            ".k8s.status",
            ".k8s.testing",
            ".k8s.watch")
        .forEach(name -> source.append("import dev.launch" + name + ".*;"));
    Stream.of(
            "java.time",
            "java.util",
            "java.util.stream",
            "java.nio.file",
            "com.google.gson",
            "org.junit.jupiter.api",
            "org.junit.jupiter.api.extension")
        .forEach(name -> source.append("import " + name + ".*;"));
    source.append(
        "class Samples { Runner runner; SubmittedRun run; RunSpec spec; javax.sql.DataSource dataSource; io.kubernetes.client.openapi.ApiClient apiClient;\n");
    int count = 0;
    List<String> arguments =
        new ArrayList<>(List.of("-proc:none", "-cp", System.getProperty("java.class.path")));
    for (Path page : pages().toList()) {
      for (Matcher sample =
              Pattern.compile("(?s)```java\n(.*?)```").matcher(Files.readString(page));
          sample.find(); ) {
        // A guide's sample is a whole file, which gets no imports from here.
        Matcher whole = Pattern.compile("(?m)^public class (\\w+)").matcher(sample.group(1));
        assertThat(whole.find()).as(page.toString()).isEqualTo(page.getParent().endsWith("guides"));
        if (page.getParent().endsWith("guides")) {
          arguments.add(
              Files.writeString(dir.resolve(whole.group(1) + ".java"), sample.group(1)).toString());
        } else {
          source.append(
              "void sample" + count++ + "() throws Exception {\n" + sample.group(1) + "}\n");
        }
      }
    }
    arguments.add(Files.writeString(dir.resolve("Samples.java"), source + "}").toString());
    ByteArrayOutputStream errors = new ByteArrayOutputStream();

    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, arguments.toArray(String[]::new)))
        .as(errors.toString(UTF_8))
        .isZero();
    assertThat(count).isGreaterThan(10);
  }

  private static String table(String name) {
    return switch (name) {
      case "disruptions" -> causes("Condition's reason", PodEndRules.DISRUPTIONS);
      case "turned-away" -> causes("Pod's reason", PodEndRules.TURNED_AWAY);
      case "events" -> causes("Event's reason", PodStartRules.EVENTS);
      case "waiting" ->
          grouped(
              "Container waits for | Cause | Fails",
              PodStartRules.WAITING,
              blocker ->
                  "`"
                      + blocker.cause()
                      + "` | "
                      + (blocker.outlook() == StartBlocker.Outlook.NEVER_HEALS
                          ? "at once"
                          : "after the grace period"));
      case "errors" ->
          rows(
              "Means | Regular expression",
              ErrorPatterns.BUILT_IN.stream()
                  .map(
                      row ->
                          (row.kind() != null
                                  ? code(row.kind())
                                      + (row.meaning() == ErrorPatterns.Meaning.GENERAL
                                          ? ", if nothing came before"
                                          : "")
                                  : row.meaning() == ErrorPatterns.Meaning.HARMLESS
                                      ? "nothing"
                                      : "a victim")
                              + " | "
                              + code(row.pattern().pattern().replace("|", "\\|"))));
      case "kinds" ->
          rows(
              "Kind | apiVersion | Longest name | Pods run together | Operator's pod label | Suspended by | Stopped by",
              KINDS.stream().map(DocsTest::kindRow));
      default -> statuses();
    };
  }

  private static String kindRow(Kind kind) {
    boolean commands = kind.adapter().takesCommands();
    String suspend =
        commands
            ? "a Command"
            : kind.suspendField().isEmpty() ? "cannot be" : code(kind.suspendField());
    String stop =
        commands
            ? "a Command"
            : kind.stopPatch().isEmpty()
                ? "suspending"
                : code(Json.write(Json.parse(kind.stopPatch()).get("spec")));
    return String.join(
        " | ",
        kind.kind(),
        code(kind.apiVersion()),
        "" + kind.maxNameLength(),
        kind.is(Trait.GANG) ? "yes" : "",
        kind.podLabel().isEmpty() ? "" : code(kind.podLabel()),
        suspend,
        stop);
  }

  private static String statuses() {
    Map<Table, List<String>> users = new LinkedHashMap<>();
    KINDS.forEach(
        kind ->
            users
                .computeIfAbsent(kind.table(), table -> new ArrayList<>())
                .add(kind.kind().matches("(MPI)?Job") ? kind.toString() : kind.kind()));
    StringJoiner text = new StringJoiner("\n");
    users.forEach(
        (table, kinds) ->
            text.add(
                "**"
                    + String.join(", ", kinds)
                    + "**\n\n"
                    + rows(
                        "When | State",
                        table.rows().stream()
                            .map(
                                row ->
                                    row.checks().stream()
                                            .map(DocsTest::check)
                                            .collect(Collectors.joining(", and "))
                                        + " | "
                                        + code(row.state())))));
    String paths =
        Tables.GENERAL.rows().stream()
            .map(row -> code(row.checks().get(0).path()))
            .distinct()
            .collect(Collectors.joining(", "));
    return text.add(
            "**Any other kind**, by the first that is set of "
                + paths
                + "\n\n"
                + rows(
                    "Word | State",
                    Tables.GENERAL.rows().stream()
                        .map(
                            row ->
                                String.join(", ", row.checks().get(0).values())
                                    + " | "
                                    + code(row.state()))
                        .distinct()))
        .toString();
  }

  private static String check(Table.Check check) {
    String values = check.values().stream().map(DocsTest::code).collect(Collectors.joining(" or "));
    return check.path().equals(Table.CONDITIONS)
        ? "condition " + values
        : code(check.path()) + " is " + (values.isEmpty() ? "set" : values);
  }

  private static String causes(String key, Map<String, Cause> causes) {
    return grouped(key + " | Cause", causes, DocsTest::code);
  }

  private static <T> String grouped(String header, Map<String, T> map, Function<T, String> cells) {
    Map<String, String> keys = new TreeMap<>();
    new TreeMap<>(map)
        .forEach(
            (key, value) ->
                keys.merge(cells.apply(value), code(key), (one, other) -> one + ", " + other));
    return rows(header, keys.entrySet().stream().map(row -> row.getValue() + " | " + row.getKey()));
  }

  private static String rows(String header, Stream<String> rows) {
    return Stream.concat(Stream.of(header, header.replaceAll("[^|]+", " --- ").strip()), rows)
        .map(row -> "| " + row + " |\n")
        .collect(Collectors.joining());
  }

  private static String code(Object text) {
    return "`" + text + "`";
  }
}
