package dev.launch.k8s;

import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.render.Renderer;
import dev.launch.k8s.internal.render.Rendering;
import java.util.List;

/** Renders specs, and lets through only what every policy allows. */
record Renderings(Renderer renderer, List<Policy> policies) {
  Rendering checked(RunSpec spec, boolean keepName) {
    return checked(renderer.render(spec, keepName));
  }

  Rendering checked(Rendering rendering) {
    if ("".equals(rendering.filesClaim())) {
      throw Failures.unsupported(
          "outputFolder and inputFolder need a place for the files. Add filesClaim(name) to the runner's builder, with the name of a PersistentVolumeClaim");
    }
    policies.forEach(policy -> policy.check(show(rendering, rendering.warnings())));
    return rendering;
  }

  RenderedRun show(RunSpec spec) {
    Rendering rendering = checked(spec, true);
    return show(rendering, rendering.warnings());
  }

  RenderedRun show(Rendering rendering, List<String> warnings) {
    return new RenderedRun(rendering, renderer.defaultNamespace(), warnings);
  }
}
