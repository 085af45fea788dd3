package dev.launch.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.Code;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes the Dockerfile for code that has none. */
final class Dockerfiles {
  private static final Pattern NEEDS_THE_CODE =
      Pattern.compile("(?m)^\\W?\\s*(-[erc]|--(editable|requirement|constraint)|\\.)|file:");

  /**
   * Lets pip install beside a Python that its distribution guards (PEP 668). An argument holds only
   * during the build, and an older pip passes it over.
   */
  private static final String UNGUARDED = "ARG PIP_BREAK_SYSTEM_PACKAGES=1\n";

  private static final String COPY_ALL = "COPY . " + Code.PATH + "\n";

  /** Python has tomllib from 3.11 on, and pip has carried the same library for longer. */
  private static final String INSTALL_DEPENDENCIES =
      "import importlib, subprocess, sys;"
          + " toml = importlib.import_module('tomllib' if sys.version_info >= (3, 11) else 'pip._vendor.tomli');"
          + " names = toml.loads(open('pyproject.toml', encoding='utf-8-sig').read())['project'].get('dependencies');"
          + " names and subprocess.check_call([sys.executable, '-m', 'pip', 'install', '--no-cache-dir', *names])";

  private Dockerfiles() {}

  static String of(String base, Code code) {
    return "FROM " + base + "\nWORKDIR " + Code.PATH + "\n" + UNGUARDED + steps(code);
  }

  /** Where it can, it installs before the code is copied, so that an edit does not repeat that. */
  private static String steps(Code code) {
    if (code.files().contains("requirements.txt")) {
      String install = python("-m", "pip", "install", "--no-cache-dir", "-r", "requirements.txt");
      return NEEDS_THE_CODE.matcher(text(code, "requirements.txt")).find()
          ? COPY_ALL + install
          : copy("requirements.txt") + install + COPY_ALL;
    }
    String project = code.files().contains("pyproject.toml") ? text(code, "pyproject.toml") : "";
    if (hasTable(project, "build-system")) {
      return COPY_ALL + python("-m", "pip", "install", "--no-cache-dir", ".");
    }
    // A project with no build system, as uv makes them, is no package.
    return hasTable(project, "project")
        ? copy("pyproject.toml") + python("-c", INSTALL_DEPENDENCIES) + COPY_ALL
        : COPY_ALL;
  }

  private static boolean hasTable(String toml, String name) {
    return Pattern.compile("(?m)^\\uFEFF?\\s*\\[\\s*" + name + "\\s*]").matcher(toml).find();
  }

  private static String text(Code code, String file) {
    return new String(code.content(file), UTF_8);
  }

  private static String copy(String file) {
    return "COPY " + file + " " + Code.PATH + "/\n";
  }

  private static String python(String... arguments) {
    return Stream.of(arguments)
        .collect(Collectors.joining("\", \"", "RUN [\"python\", \"", "\"]\n"));
  }
}
