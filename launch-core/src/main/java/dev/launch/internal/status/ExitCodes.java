package dev.launch.internal.status;

import java.util.Map;

/** Exit codes in words. */
public final class ExitCodes {
  private static final Map<Integer, String> SIGNALS =
      Map.of(
          1, "SIGHUP", 2, "SIGINT", 3, "SIGQUIT", 4, "SIGILL", 6, "SIGABRT", 7, "SIGBUS", 8,
          "SIGFPE", 9, "SIGKILL", 11, "SIGSEGV", 15, "SIGTERM");

  private ExitCodes() {}

  public static String describe(int exitCode) {
    String signal = SIGNALS.get(exitCode - 128);
    return "exit code " + exitCode + (signal == null ? "" : " (" + signal + ")");
  }
}
