package dev.launch.k8s.internal.render;

import dev.launch.internal.code.CodeArchives;
import org.jspecify.annotations.Nullable;

/**
 * What a runner uses to get code into pods, and files out of them.
 *
 * @param filesClaim the claim that holds output folders, or empty
 * @param image has a shell and tar, or null to use each run's own
 */
public record Helpers(String filesClaim, @Nullable String image, CodeArchives archives) {
  public static Helpers defaults() {
    return new Helpers("", null, new CodeArchives());
  }
}
