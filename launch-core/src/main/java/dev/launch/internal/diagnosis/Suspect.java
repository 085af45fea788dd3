package dev.launch.internal.diagnosis;

import org.jspecify.annotations.Nullable;

/**
 * One pod of a failed run.
 *
 * @param log null if it could not be read
 * @param ownExitCode null unless its container ended before anyone stopped it
 */
public record Suspect(
    String pod,
    @Nullable String node,
    @Nullable PodLog log,
    @Nullable Integer ownExitCode,
    boolean ranOutOfMemory) {}
