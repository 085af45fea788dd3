package dev.launch.internal.diagnosis;

import static java.util.Objects.requireNonNull;

import dev.launch.Cause;
import dev.launch.Diagnosis;
import dev.launch.RunStatus;
import dev.launch.internal.logs.LogTails;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Compares the pods of a failed run. It sets the victims aside, prefers a specific error and then
 * the earliest, and says nothing when unsure.
 */
public final class Diagnoser {
  private record Accusation(Suspect suspect, Finding finding) {}

  private Diagnoser() {}

  /**
   * Adds a diagnosis to a failed status, if there is one, and leads the message with it.
   *
   * @param summary the status's message without the program's output
   * @param mask takes secret values out of that output
   */
  public static RunStatus explain(
      RunStatus status, String summary, List<Suspect> suspects, UnaryOperator<String> mask) {
    // A run that was stopped for its time limit or by its host had no error to find.
    boolean ofProgram =
        status
            .cause()
            .filter(
                Set.of(
                        Cause.EXIT_CODE,
                        Cause.OUT_OF_MEMORY,
                        Cause.OUT_OF_DISK,
                        Cause.STALLED,
                        Cause.UNKNOWN)
                    ::contains)
            .isPresent();
    Accusation best = ofProgram && status.diagnosis().isEmpty() ? find(suspects) : null;
    if (best == null) {
      return status;
    }
    Diagnosis diagnosis =
        Diagnosis.builder(
                requireNonNull(best.finding().kind()),
                best.suspect().pod(),
                mask.apply(best.finding().line()))
            .node(best.suspect().node())
            .rank(best.finding().rank())
            .build();
    RunStatus.Builder explained =
        status.toBuilder()
            .diagnosis(diagnosis)
            .message(summary.isEmpty() ? diagnosis.toString() : diagnosis + ". " + summary);
    PodLog log = best.suspect().log();
    return (log == null ? explained : explained.logTail(LogTails.cut(mask.apply(log.tail()))))
        .build();
  }

  private static @Nullable Accusation find(List<Suspect> suspects) {
    List<Accusation> all = new ArrayList<>();
    suspects.forEach(
        suspect ->
            findings(suspect, suspects.size() > 1)
                .forEach(finding -> all.add(new Accusation(suspect, finding))));
    boolean anyExit = suspects.stream().anyMatch(Diagnoser::failedByItself);
    Optional<Accusation> best =
        all.stream()
            .filter(one -> !one.finding().isVictim())
            .min(
                Comparator.<Accusation, Boolean>comparing(one -> mayHaveBeenCaught(one) && anyExit)
                    .thenComparing(one -> !one.finding().isSpecific())
                    .thenComparing(
                        one ->
                            Set.of(Cause.NETWORK, Cause.UNRESPONSIVE)
                                .contains(requireNonNull(one.finding().kind())))
                    .thenComparing(one -> one.finding().time()));
    // A pod that failed with no word that we know may be the cause, and an error in one that lived
    // on is then no evidence.
    boolean unexplainedExit =
        suspects.stream()
            .anyMatch(
                suspect ->
                    failedByItself(suspect)
                        && all.stream().noneMatch(one -> one.suspect().equals(suspect)));
    return best.filter(one -> !(unexplainedExit && mayHaveBeenCaught(one)))
        .orElseGet(() -> theSilentOne(suspects, all));
  }

  private static boolean failedByItself(Suspect suspect) {
    return (suspect.ownExitCode() != null && suspect.ownExitCode() != 0)
        || suspect.ranOutOfMemory()
        || (suspect.log() != null && suspect.log().workerFailed());
  }

  private static boolean mayHaveBeenCaught(Accusation one) {
    return !failedByItself(one.suspect())
        && !(one.finding().raised() && one.finding().rank() != null);
  }

  private static List<Finding> findings(Suspect suspect, boolean hasPeers) {
    List<Finding> found =
        suspect.log() == null
                || (Objects.equals(suspect.ownExitCode(), 0) && !suspect.ranOutOfMemory())
            ? List.of()
            : suspect.log().findings();
    if (!suspect.ranOutOfMemory()) {
      boolean killed =
          Objects.equals(suspect.ownExitCode(), 137)
              && suspect.log() != null
              && !suspect.log().workerFailed();
      return killed
          ? found.stream().filter(finding -> finding.isVictim() || finding.rank() != null).toList()
          : found;
    }
    // The kernel's kill shows in the log at most as a signal.
    Finding signal =
        found.stream()
            .filter(finding -> Cause.KILLED.equals(finding.kind()))
            .findFirst()
            .orElse(null);
    return signal != null
        ? List.of(Finding.own(Cause.OUT_OF_MEMORY, signal.line(), signal.rank(), signal.time()))
        : hasPeers
            ? List.of(
                Finding.own(
                    Cause.OUT_OF_MEMORY,
                    "It was killed for its use of memory",
                    null,
                    Instant.EPOCH))
            : List.of();
  }

  /** Where all who spoke are victims, blames the one pod or rank that did not. */
  private static @Nullable Accusation theSilentOne(List<Suspect> suspects, List<Accusation> all) {
    List<Accusation> victims = all.stream().filter(one -> one.finding().isVictim()).toList();
    if (victims.isEmpty() || suspects.stream().anyMatch(suspect -> suspect.log() == null)) {
      return null;
    }
    List<Suspect> silent =
        suspects.stream()
            .filter(suspect -> victims.stream().noneMatch(one -> one.suspect().equals(suspect)))
            .toList();
    List<Suspect> exited =
        silent.stream().filter(suspect -> suspect.ownExitCode() != null).toList();
    if (exited.size() == 1) {
      int code = requireNonNull(exited.get(0).ownExitCode());
      return accuse(
          exited.get(0),
          code == 0 ? Cause.UNRESPONSIVE : code > 128 ? Cause.KILLED : Cause.PROGRAM_ERROR,
          null,
          "It ended with exit code "
              + code
              + " and no error, while the other ranks still needed it");
    }
    String line = "It printed no error, while the other ranks gave up waiting for it";
    if (!silent.isEmpty()) {
      return silent.size() == 1 ? accuse(silent.get(0), Cause.UNRESPONSIVE, null, line) : null;
    }
    // torchrun stops a victim's siblings before they can speak, so a silent rank counts only where
    // someone has waited for one.
    List<Accusation> ranks = new ArrayList<>();
    suspects.forEach(
        suspect ->
            requireNonNull(suspect.log())
                .silentRanks()
                .forEach(rank -> ranks.add(accuse(suspect, Cause.UNRESPONSIVE, rank, line))));
    return ranks.size() == 1 && victims.stream().anyMatch(one -> one.finding().timedOut())
        ? ranks.get(0)
        : null;
  }

  private static Accusation accuse(
      Suspect suspect, Cause kind, @Nullable Integer rank, String line) {
    return new Accusation(suspect, Finding.own(kind, line, rank, Instant.EPOCH));
  }
}
