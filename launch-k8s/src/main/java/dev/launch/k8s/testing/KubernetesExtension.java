package dev.launch.k8s.testing;

import java.util.function.Supplier;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives each test class a {@link TestNamespace} of its own, on one {@link TestCluster} for the
 * whole test run. Both are passed as parameters, and removed afterwards. Thread-safe, so tests may
 * run in parallel.
 *
 * <pre>{@code
 * @ExtendWith(KubernetesExtension.class)
 * class TrainingTest {
 *   @Test
 *   void trains(TestNamespace namespace) {
 *     try (Runner runner = namespace.runner().build()) { ... }
 *   }
 * }
 * }</pre>
 */
public final class KubernetesExtension implements ParameterResolver {
  private static final ExtensionContext.Namespace STORE =
      ExtensionContext.Namespace.create(KubernetesExtension.class);

  /** JUnit makes the instances. */
  public KubernetesExtension() {}

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    return type == TestCluster.class || type == TestNamespace.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    TestCluster cluster = stored(context.getRoot(), TestCluster.class, TestCluster::start);
    if (parameter.getParameter().getType() == TestCluster.class) {
      return cluster;
    }
    ExtensionContext ofClass = context;
    while (ofClass.getTestMethod().isPresent()) {
      ofClass = ofClass.getParent().orElseThrow();
    }
    return stored(
        ofClass,
        TestNamespace.class,
        () -> cluster.createNamespace(context.getRequiredTestClass().getSimpleName()));
  }

  private static <T extends AutoCloseable> T stored(
      ExtensionContext context, Class<T> type, Supplier<T> maker) {
    return type.cast(
        context
            .getStore(STORE)
            .getOrComputeIfAbsent(type, key -> new Owned(maker.get()), Owned.class)
            .value());
  }

  /** JUnit closes the one interface before 5.13, and the other from then on. */
  @SuppressWarnings("deprecation")
  private record Owned(AutoCloseable value)
      implements AutoCloseable, ExtensionContext.Store.CloseableResource {
    @Override
    public void close() throws Exception {
      value.close();
    }
  }
}
