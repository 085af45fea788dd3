// Start with --add-modules ALL-MODULE-PATH: an automatic module cannot require its dependencies.
module com.example.orchestrator {
  requires dev.launch;
  requires dev.launch.k8s;
  requires micrometer.core;
}
