package dev.launch.k8s;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.concurrent.Timer;
import dev.launch.k8s.internal.kind.Kinds;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.launch");

  /** From the bottom up. A package may use only those in earlier rows. A dash is the root. */
  private static final List<List<String>> LAYERS =
      Stream.of(
              "internal.concurrent",
              "internal.errors",
              "internal.text",
              "internal.os internal.logs internal.status internal.spec",
              "internal.code internal.metrics",
              "-",
              "internal.diagnosis internal.run internal.stall internal.files",
              "internal.search internal.macros internal.chart image spi",
              "local testing internal.item",
              "internal.store",
              "internal.store.postgres internal.collect",
              "internal.worker",
              "agent",
              "internal.sweepfile internal.results",
              "sweep",
              "k8s.internal.json k8s.internal.version",
              "k8s.internal.kind k8s.internal.api",
              "k8s.status k8s.internal.auth k8s.internal.watch",
              "k8s.watch k8s.internal.model",
              "k8s.internal.rules k8s.internal.render",
              "k8s.internal.logs k8s.internal.files k8s.internal.timeline k8s.internal.resources",
              "k8s.internal.inspect",
              "k8s.internal.tracking",
              "k8s.internal.submit",
              "k8s k8s.insight",
              "k8s.testing")
          .map(ArchitectureTest::packages)
          .toList();

  /** The one exception: a public package's own implementation may use its public types. */
  private static final Map<String, List<String>> IMPLEMENTATIONS =
      Map.of(
          "dev.launch",
          packages(
              "internal.errors internal.text internal.logs internal.status internal.spec internal.code internal.metrics"),
          "dev.launch.agent",
          packages(
              "internal.item internal.store internal.store.postgres internal.collect internal.worker"),
          "dev.launch.sweep",
          packages("internal.sweepfile internal.results"),
          "dev.launch.k8s.watch",
          packages("k8s.internal.watch"));

  private static List<String> packages(String names) {
    return Stream.of(names.split(" "))
        .map(name -> name.equals("-") ? "dev.launch" : "dev.launch." + name)
        .toList();
  }

  private static void forbid(String from, String... targets) {
    noClasses()
        .that()
        .resideInAPackage(from)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(targets)
        .check(CLASSES);
  }

  @Test
  void dependenciesRunOneWay() {
    for (int layer = 0; layer < LAYERS.size() - 1; layer++) {
      for (String name : LAYERS.get(layer)) {
        forbid(
            name,
            LAYERS.stream()
                .skip(layer)
                .flatMap(List::stream)
                .filter(other -> !other.equals(name))
                .filter(other -> !IMPLEMENTATIONS.getOrDefault(other, List.of()).contains(name))
                .toArray(String[]::new));
      }
    }
    forbid(
        "dev.launch.sweep",
        "dev.launch.local",
        "dev.launch.testing",
        "dev.launch.internal.item",
        "dev.launch.internal.store..");
    forbid(
        "dev.launch.k8s..",
        "dev.launch.agent",
        "dev.launch.sweep",
        "dev.launch.internal.item",
        "dev.launch.internal.store..");
    forbid("dev.launch.internal.item", "java.sql", "org.slf4j");
  }

  @Test
  void everyPackageHasItsLayer() {
    assertThat(CLASSES.stream().map(JavaClass::getPackageName).distinct())
        .containsExactlyInAnyOrderElementsOf(LAYERS.stream().flatMap(List::stream).toList());
  }

  @Test
  void theRulesGoFromWorkloadToPodToContainer() {
    noClasses()
        .that()
        .haveNameMatching(".*\\.Container\\w*Rules")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(".*\\.(Pod|Workload)\\w*Rules")
        .check(CLASSES);
    noClasses()
        .that()
        .haveNameMatching(".*\\.Pod\\w*Rules")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(".*\\.Workload\\w*Rules")
        .check(CLASSES);
  }

  @Test
  void onlyAdaptersNameAKind() throws IOException {
    String names =
        Kinds.BUILT_IN.stream()
            .flatMap(kind -> Stream.of(kind.kind(), kind.apiVersion()))
            .filter(name -> !name.equals("Job") && !name.equals("batch/v1"))
            .map(Pattern::quote)
            .collect(Collectors.joining("|"));
    try (Stream<Path> files = Files.walk(Path.of("src/main/java/dev/launch/k8s/internal"))) {
      assertThat(
              files.filter(file -> Files.isRegularFile(file) && !file.getParent().endsWith("kind")))
          .hasSizeGreaterThan(50)
          .allSatisfy(
              file -> assertThat(file).content(UTF_8).doesNotContainPattern("\"(" + names + ")"));
    }
    noClasses()
        .that()
        .resideInAnyPackage("..rules", "..render", "..tracking", "..submit", "..model")
        .should()
        .dependOnClassesThat()
        .haveNameMatching("dev\\.launch.*\\.\\w+Adapter")
        .check(CLASSES);
  }

  @Test
  void noStaticFieldCanBeSet() {
    assertThat(
            CLASSES.stream()
                .flatMap(type -> type.getFields().stream())
                .filter(field -> field.getModifiers().contains(JavaModifier.STATIC)))
        .isNotEmpty()
        .allMatch(field -> field.getModifiers().contains(JavaModifier.FINAL));
  }

  /** What the rules may use is pure in turn, so they reach no I/O by way of it either. */
  @Test
  void theRulesAndRenderingArePure() {
    String[] pure =
        packages(
                "k8s.status k8s.internal.rules k8s.internal.render k8s.internal.model k8s.internal.kind k8s.internal.json")
            .toArray(String[]::new);
    noClasses()
        .that()
        .resideInAnyPackage(pure)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "java.net..",
            "java.nio.file..",
            "java.sql..",
            "okhttp3..",
            "io.kubernetes..",
            "org.slf4j..",
            "dev.launch.k8s.internal.api",
            "dev.launch.k8s.internal.auth",
            "dev.launch.k8s..watch")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(
            java.time.Clock.class,
            System.class,
            File.class,
            Thread.class,
            Threads.class,
            Timer.class)
        .orShould()
        .callMethod(Instant.class, "now")
        .check(CLASSES);
  }

  @Test
  void onlyTheTestKitKnowsOfTestLibraries() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.launch.k8s.testing")
        .and()
        .haveNameNotMatching(".*RunnerContract.*")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.junit..", "org.testcontainers..")
        .check(CLASSES);
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "dev.launch.k8s.internal.api", "dev.launch.k8s.internal.auth", "dev.launch.k8s.testing")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("okhttp3..")
        .check(CLASSES);
  }

  @Test
  void noPublicSignatureShowsWhatIsNotApi() {
    assertThat(
            CLASSES.stream()
                .filter(ArchitectureTest::isApi)
                .flatMap(type -> type.getMembers().stream())
                .filter(
                    member ->
                        member.getModifiers().contains(JavaModifier.PUBLIC)
                            || member.getModifiers().contains(JavaModifier.PROTECTED)))
        .hasSizeGreaterThan(400)
        .allSatisfy(
            member ->
                assertThat(member.getAllInvolvedRawTypes())
                    .as(member.getFullName())
                    .allMatch(type -> !type.getName().startsWith("dev.launch") || isApi(type)));
  }

  /** A public record or constructor fixes a type's fields for good. */
  @Test
  void everyPublicClassCanGrow() {
    assertThat(
            CLASSES.stream()
                .filter(ArchitectureTest::isApi)
                .filter(type -> !type.isInterface() && !type.isEnum())
                // These three are there to be extended.
                .filter(
                    type ->
                        !type.getSimpleName()
                            .matches("ForwardingRunner|ForwardingRun|RunnerContract")))
        .allMatch(type -> type.getModifiers().contains(JavaModifier.FINAL) && !type.isRecord())
        .filteredOn(
            type ->
                type.getConstructors().stream()
                    .anyMatch(maker -> maker.getModifiers().contains(JavaModifier.PUBLIC)))
        .extracting(JavaClass::getSimpleName)
        .containsExactlyInAnyOrder("LaunchException", "KubernetesExtension");
  }

  static boolean isApi(JavaClass type) {
    return type.getModifiers().contains(JavaModifier.PUBLIC)
        && !type.getPackageName().contains("internal")
        && type.getEnclosingClass().map(ArchitectureTest::isApi).orElse(true);
  }
}
