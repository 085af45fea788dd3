package dev.launch.support;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;

/** Wraps an interface, to make some of its calls fail or block. */
public final class Interceptors {
  /** Runs before each call, and may throw in its place. */
  public interface Before {
    void call(String method, Object[] arguments) throws Exception;
  }

  private Interceptors() {}

  public static <T> T before(Class<T> type, T target, Before before) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              before.call(method.getName(), arguments);
              try {
                return method.invoke(target, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }
}
