package dev.launch.k8s;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.launch.k8s.internal.api.Api;
import java.nio.file.Files;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.launch");

  /** From the bottom up. A package may use only those in earlier rows. */
  private static final List<List<String>> LAYERS =
      List.of(
          List.of("dev.launch", "dev.launch.internal"),
          List.of(
              "dev.launch.agent..",
              "dev.launch.local",
              "dev.launch.testing",
              "dev.launch.k8s.internal.api"),
          List.of("dev.launch.sweep", "dev.launch.k8s.watch..", "dev.launch.k8s.status.."),
          List.of(
              "dev.launch.k8s.internal.render",
              "dev.launch.k8s.internal.logs",
              "dev.launch.k8s.internal.timeline"),
          List.of("dev.launch.k8s.internal.tracking"),
          List.of("dev.launch.k8s.internal.submit"),
          List.of("dev.launch.k8s", "dev.launch.k8s.insight"),
          List.of("dev.launch.k8s.testing"));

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
                .skip(Math.max(1, layer))
                .flatMap(List::stream)
                .filter(other -> !other.equals(name))
                .toArray(String[]::new));
      }
    }
    forbid("dev.launch.sweep", "dev.launch.local", "dev.launch.testing", "dev.launch.k8s..");
  }

  @Test
  void theRulesAndRenderingArePure() {
    for (String pure : List.of("dev.launch.k8s.status..", "dev.launch.k8s.internal.render")) {
      noClasses()
          .that()
          .resideInAPackage(pure)
          .should()
          .dependOnClassesThat()
          .belongToAnyOf(Api.class, java.time.Clock.class, System.class, Files.class)
          .orShould()
          .callMethod(Instant.class, "now")
          .check(CLASSES);
    }
  }

  @Test
  void onlyTheTestKitKnowsOfTestLibraries() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.launch.k8s.testing")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.junit..", "org.testcontainers..")
        .check(CLASSES);
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.launch.k8s.internal.api", "dev.launch.k8s.testing")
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
                .filter(type -> !type.isInterface() && !type.isEnum()))
        .allMatch(type -> type.getModifiers().contains(JavaModifier.FINAL) && !type.isRecord())
        .filteredOn(
            type ->
                type.getConstructors().stream()
                    .anyMatch(maker -> maker.getModifiers().contains(JavaModifier.PUBLIC)))
        .extracting(JavaClass::getSimpleName)
        .containsExactlyInAnyOrder("LaunchException", "KubernetesExtension");
  }

  private static boolean isApi(JavaClass type) {
    return type.getModifiers().contains(JavaModifier.PUBLIC)
        && !type.getPackageName().contains("internal")
        && type.getEnclosingClass().map(ArchitectureTest::isApi).orElse(true);
  }
}
