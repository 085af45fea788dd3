package dev.launch.image;

import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.configuration.BuildContext;
import com.google.cloud.tools.jib.http.FailoverHttpClient;
import dev.launch.LaunchException;
import java.lang.reflect.Field;
import java.util.function.Function;

/**
 * Lets one build of jib send its logins over plain HTTP. Jib's only switch for that is a system
 * property, which would do the same for every other user of jib in the JVM. So this sets the field
 * that the property sets, in that build's own client.
 */
final class PlainHttpLogins {
  private PlainHttpLogins() {}

  static void allow(Containerizer build) {
    try {
      Field stepsFactory = Containerizer.class.getDeclaredField("stepsRunnerFactory");
      Field sendsLogins = FailoverHttpClient.class.getDeclaredField("sendAuthorizationOverHttp");
      Field client = BuildContext.class.getDeclaredField("httpClient");
      Field.setAccessible(new Field[] {stepsFactory, sendsLogins, client}, true);
      @SuppressWarnings("unchecked") // that is the field's type
      Function<BuildContext, ?> steps = (Function<BuildContext, ?>) stepsFactory.get(build);
      stepsFactory.set(
          build,
          steps.<BuildContext>compose(
              context -> {
                try {
                  sendsLogins.set(client.get(context), true);
                  return context;
                } catch (IllegalAccessException e) {
                  throw anotherRelease(e);
                }
              }));
    } catch (ReflectiveOperationException e) {
      throw anotherRelease(e);
    }
  }

  private static LaunchException anotherRelease(ReflectiveOperationException cause) {
    return new LaunchException(
        LaunchException.Reason.UNSUPPORTED,
        "allowPlainHttp() needs jib-core 0.28.1, and not another release",
        cause);
  }
}
