package dev.launch.k8s.contract;

import dev.launch.Runner;
import dev.launch.k8s.testing.KubernetesExtension;
import dev.launch.k8s.testing.TestNamespace;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(KubernetesExtension.class)
class KubernetesContractTest extends RunnerContract {
  private final TestNamespace namespace;

  KubernetesContractTest(TestNamespace namespace) {
    this.namespace = namespace;
  }

  @Override
  Runner newRunner() {
    return namespace.runner().build();
  }
}
