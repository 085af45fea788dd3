package com.example.orchestrator;

import dev.launch.Runner;
import dev.launch.testing.RunnerContract;

class SandboxBackendTest extends RunnerContract {
  @Override
  protected Runner newRunner() {
    return SandboxBackend.runner();
  }
}
