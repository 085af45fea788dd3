package dev.launch.k8s.contract;

import dev.launch.Runner;
import dev.launch.k8s.testing.KubernetesExtension;
import dev.launch.k8s.testing.TestNamespace;
import dev.launch.support.BuiltInRunnerContract;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(KubernetesExtension.class)
class KubernetesContractTest extends BuiltInRunnerContract {
  private final TestNamespace namespace;

  KubernetesContractTest(TestNamespace namespace) {
    this.namespace = namespace;
  }

  @Override
  protected Runner newRunner() {
    namespace.createClaim("files");
    return namespace.runner().filesClaim("files").build();
  }
}
