package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Every change to the API is a decision. {@code api.txt} lists the last release's API, and {@code
 * api-changes.txt} each difference from it that has been reviewed.
 */
class PublicApiTest {
  private static final Path RELEASED = Path.of("src/test/resources/api.txt");
  private static final Path REVIEWED = Path.of("src/test/resources/api-changes.txt");

  @Test
  void theApiDiffersFromTheLastReleaseOnlyAsReviewed() throws IOException {
    if (System.getProperty("launch.writeApi") != null) {
      writeBaseline();
    }
    Map<String, Set<String>> released = new TreeMap<>();
    Set<String> members = new HashSet<>();
    for (String line : Files.readAllLines(RELEASED)) {
      if (line.startsWith(" ")) {
        members.add(line.strip());
      } else {
        members = new HashSet<>();
        released.put(line, members);
      }
    }
    List<String> changes = changes(released, currentApi());
    Path found = Files.write(Path.of("target/api-changes.txt"), changes);

    assertThat(released).hasSizeGreaterThan(80);
    assertThat(changes)
        .as("The changes in %s. Review each, and list it in %s", found, REVIEWED)
        .containsExactlyInAnyOrderElementsOf(
            Files.readAllLines(REVIEWED).stream()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .toList());
  }

  private static void writeBaseline() throws IOException {
    StringBuilder text = new StringBuilder();
    currentApi()
        .forEach(
            (type, members) -> {
              text.append(type).append('\n');
              members.forEach(member -> text.append("  ").append(member).append('\n'));
            });
    Files.writeString(RELEASED, text);
    Files.write(REVIEWED, Files.readAllLines(REVIEWED).subList(0, 2));
  }

  @Test
  void typesAndMembersThatComeOrGoAreChanges() {
    assertThat(
            changes(
                Map.of("A", Set.of("void gone()", "void kept()"), "B", Set.of()),
                Map.of(
                    "A", Set.of("void kept()", "abstract void added()"), "C", Set.of("int c()"))))
        .containsExactly(
            "- A: void gone()", "- B", "+ A: abstract void added()", "+ C", "+ C: int c()");
  }

  private static List<String> changes(
      Map<String, Set<String>> before, Map<String, Set<String>> now) {
    Set<String> gone = lines(before);
    Set<String> added = lines(now);
    gone.removeAll(lines(now));
    added.removeAll(lines(before));
    return Stream.concat(
            gone.stream().map(line -> "- " + line), added.stream().map(line -> "+ " + line))
        .toList();
  }

  private static Set<String> lines(Map<String, Set<String>> api) {
    Set<String> lines = new TreeSet<>();
    api.forEach(
        (type, members) -> {
          String name = type.replace("dev.launch.", "");
          lines.add(name);
          members.forEach(member -> lines.add(name + ": " + member));
        });
    return lines;
  }

  private static Map<String, Set<String>> currentApi() {
    Map<String, Set<String>> api = new TreeMap<>();
    for (JavaClass found :
        new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.launch")) {
      if (ArchitectureTest.isApi(found)) {
        Class<?> type = found.reflect();
        api.put(
            (type.isInterface()
                    ? "interface "
                    : type.isEnum()
                        ? "enum "
                        : Modifier.isFinal(type.getModifiers()) ? "final class " : "class ")
                + type.getName(),
            members(type));
      }
    }
    return api;
  }

  private static Set<String> members(Class<?> type) {
    Set<String> members = new TreeSet<>();
    for (Class<?> level = type;
        level != null && level != Object.class;
        level = level.getSuperclass()) {
      Stream.concat(Stream.of(level), Stream.of(level.getInterfaces()))
          .filter(parent -> !parent.equals(type) && Modifier.isPublic(parent.getModifiers()))
          .forEach(parent -> members.add("is a " + parent.getName()));
      // What a subclass may call or override.
      Stream.concat(
              Stream.of(level.getDeclaredMethods()), Stream.of(level.getDeclaredConstructors()))
          .filter(
              member ->
                  Modifier.isProtected(member.getModifiers())
                      && !Modifier.isFinal(type.getModifiers()))
          .forEach(member -> members.add(describe(member.toGenericString())));
    }
    Stream.of(type.getMethods())
        .filter(
            method ->
                method.getDeclaringClass().getName().startsWith("dev.launch")
                    && !method.getName().matches("equals|hashCode|toString"))
        .forEach(method -> members.add(describe(method.toGenericString())));
    Stream.of(type.getConstructors())
        .forEach(constructor -> members.add(describe(constructor.toGenericString())));
    Stream.of(type.getFields())
        .forEach(
            field ->
                members.add(
                    describe(field.toGenericString().replaceFirst("\\S+\\.(\\w+)$", "$1"))));
    return members;
  }

  /**
   * Leaves out what may change: the class that declares a member, and modifiers that callers do not
   * notice.
   */
  private static String describe(String signature) {
    return signature
        .replaceFirst("\\S+\\.([\\w$]+\\()", "$1")
        .replaceAll("\\b(public|final|default|synchronized) ", "")
        .replaceAll("\\bjava\\.(lang|util|time)\\.(?=[A-Z])|dev\\.launch\\.", "");
  }
}
