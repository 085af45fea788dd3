package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.internal.spec.TrainingEnv;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Trait;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gives a pod what an ordinary training script expects: its code, its folders, its peers, and our
 * defaults. It comes after the spec's other settings, since it builds on them.
 *
 * @param own gets what Launch adds on its own account. See {@link Rendering#isOwn}
 */
record TrainingSetup(
    RunSpec spec,
    Kind kind,
    CodeVolume code,
    FolderVolumes folders,
    MultiNode nodes,
    @Nullable String helperImage,
    Set<JsonObject> own,
    List<String> warnings) {
  private static final int DEFAULT_GRACE_SECONDS = 30;

  void apply(JsonObject pod, JsonObject main) {
    Volumes volumes = new Volumes(pod, main);
    Preparation preparation = new Preparation();
    code.mount(volumes, preparation);
    volumes.mountSharedMemory(spec.sharedMemory().orElse(null));
    spec.mounts()
        .forEach(
            (path, mount) ->
                volumes.mount(
                    Json.text(volumes.claim(mount.claim(), mount.isReadOnly()), "name"),
                    path,
                    mount.isReadOnly(),
                    mount.subPath().orElse("")));
    folders.mount(volumes, preparation, own);
    code.makeMountPoints(main, preparation);
    nodes.applyToPod(pod, main, preparation, warnings);

    int grace = Json.number(pod, "terminationGracePeriodSeconds", DEFAULT_GRACE_SECONDS);
    // An operator says by itself how many processes torchrun starts.
    int gpus =
        kind.is(Trait.COUNTS_PODS) ? TrainingEnv.gpus(Json.textMap(main, "resources.limits")) : 0;
    EnvList.putDefaults(main, TrainingEnv.defaults(grace, gpus));

    JsonObject prepare = preparation.addTo(pod, main, helperImage);
    if (prepare != null) {
      own.add(prepare);
    }
    // An image that runs our init container is known to have a shell.
    if (prepare != null && helperImage == null && grace > DEFAULT_GRACE_SECONDS) {
      new LaunchCommand(main).makeTorchrunPatient();
    }
  }
}
