package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Programs that were written against the last release must keep working. Its API is listed in
 * {@code api.txt}.
 */
class ApiBaselineTest {
  private static final Path BASELINE = Path.of("src/test/resources/api.txt");

  /** Writes the baseline from the Launch on the class path. */
  public static void main(String[] args) throws IOException {
    StringBuilder text = new StringBuilder();
    currentApi()
        .forEach(
            (type, members) -> {
              text.append(type).append('\n');
              members.forEach(member -> text.append("  ").append(member).append('\n'));
            });
    Files.writeString(BASELINE, text);
  }

  @Test
  void everythingThatWasReleasedIsStillThere() throws IOException {
    if (System.getProperty("launch.writeApi") != null) {
      main(new String[0]);
    }
    Map<String, Set<String>> released = new TreeMap<>();
    Set<String> members = new HashSet<>();
    for (String line : Files.readAllLines(BASELINE)) {
      if (line.startsWith(" ")) {
        members.add(line.strip());
      } else {
        members = new HashSet<>();
        released.put(line, members);
      }
    }

    assertThat(released).hasSizeGreaterThan(80);
    assertThat(breaks(released, currentApi())).isEmpty();
  }

  @Test
  void aRemovedMemberOrTypeAndANewAbstractMethodAreBreaks() {
    assertThat(
            breaks(
                Map.of("A", Set.of("void gone()", "abstract void given()"), "B", Set.of()),
                Map.of("A", Set.of("void given()", "void added()", "abstract void demanded()"))))
        .containsExactlyInAnyOrder(
            "A lacks void gone()", "A demands abstract void demanded()", "B is gone");
  }

  private static List<String> breaks(
      Map<String, Set<String>> released, Map<String, Set<String>> current) {
    List<String> breaks = new ArrayList<>();
    released.forEach(
        (type, before) -> {
          Set<String> now = current.get(type);
          if (now == null) {
            breaks.add(type + " is gone");
            return;
          }
          before.stream()
              .filter(
                  member ->
                      !now.contains(member) && !now.contains(member.replaceFirst("^abstract ", "")))
              // A bridge method is listed without its type arguments.
              .filter(
                  member ->
                      now.stream()
                          .noneMatch(other -> other.replaceAll("<[^<>]*>", "").equals(member)))
              .forEach(member -> breaks.add(type + " lacks " + member));
          now.stream()
              .filter(member -> member.startsWith("abstract ") && !before.contains(member))
              .forEach(member -> breaks.add(type + " demands " + member));
        });
    return breaks;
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
