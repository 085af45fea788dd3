package dev.launch.local;

import dev.launch.RunSpec;
import dev.launch.SubmittedRun;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.files.LocalFolders;
import dev.launch.internal.spec.Setting;
import dev.launch.spi.ForwardingRunner;
import dev.launch.spi.RunBackend;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** All that the process runner and the container runner share. */
abstract class LocalRunner extends ForwardingRunner {

  private static final Set<String> FOLDERS = Setting.needing(Setting.Needs.FILES);

  private final String subject;
  private final Set<String> accepted =
      new HashSet<>(Setting.needing(Setting.Needs.RUNNER, Setting.Needs.PROCESS));

  LocalRunner(
      String subject,
      Set<String> alsoAccepted,
      @Nullable Path filesFolder,
      BiFunction<String, Workspace, Program> programs) {
    super(
        RunBackend.runner(
            "local",
            RunSpec.settingNames(),
            new LocalBackend(
                programs, filesFolder == null ? null : new LocalFolders(filesFolder))));
    if (filesFolder != null) {
      accepted.addAll(FOLDERS);
    }
    this.subject = subject;
    accepted.addAll(alsoAccepted);
  }

  @Override
  public SubmittedRun submit(RunSpec spec) {
    // Refused here and not by the backend's runner, so that the message can say how to run without.
    List<String> refused =
        spec.settingsInUse().stream().filter(setting -> !accepted.contains(setting)).toList();
    if (refused.stream().anyMatch(FOLDERS::contains)) {
      throw LocalBackend.noFilesFolder();
    }
    if (!refused.isEmpty()) {
      throw Failures.unsupported(
          subject
              + " cannot honour "
              + String.join(", ", refused)
              + ". To run without, name it in the builder's ignoring(...)");
    }
    return super.submit(spec);
  }
}
