package dev.launch.k8s.testing;

import dev.launch.k8s.internal.json.Json;
import java.io.IOException;
import java.time.Duration;

/** Something that a {@link FaultProxy} does to a request. Immutable. */
public final class Fault {
  interface Action {
    void apply(Exchange exchange) throws IOException, InterruptedException;
  }

  final Action action;

  private Fault(Action action) {
    this.action = action;
  }

  /** Answers with a Kubernetes Status, such as 409 {@code Conflict} or 410 {@code Expired}. */
  public static Fault status(int code, String reason) {
    return new Fault(exchange -> exchange.answer(code, "", statusJson(code, reason)));
  }

  /** Answers 403 as RBAC does, which a server that has just started does to everyone. */
  public static Fault forbidden() {
    return new Fault(
        exchange ->
            exchange.answer(
                403,
                "",
                statusJson(403, "Forbidden")
                    .replace("injected", "the user cannot do this: injected")));
  }

  /** Answers with plain text and {@code Retry-After}, as flow control does. */
  public static Fault retryAfter(int code, Duration delay) {
    return new Fault(
        exchange ->
            exchange.answer(
                code,
                "Retry-After: " + delay.toSeconds() + "\r\n",
                "Too many requests, please try again later."));
  }

  /** Answers 502 with an HTML page. */
  public static Fault badGateway() {
    return new Fault(
        exchange -> exchange.answer(502, "", "<html><body><h1>Bad Gateway</h1></body></html>"));
  }

  /** Closes the connection without passing the request on. */
  public static Fault disconnect() {
    return new Fault(Exchange::cut);
  }

  /** Passes the request on, and closes the connection in place of the reply. */
  public static Fault loseReply() {
    return new Fault(
        exchange -> {
          exchange.send().close();
          exchange.cut();
        });
  }

  /** Passes the request on, and answers 500 whatever came of it. */
  public static Fault errorAfterEffect() {
    return new Fault(
        exchange -> {
          exchange.send().close();
          exchange.answer(500, "", statusJson(500, "InternalError"));
        });
  }

  /** Keeps the connection open and sends nothing. */
  public static Fault silence() {
    return new Fault(Exchange::staySilent);
  }

  /** Sends the headers of a success, and then nothing. */
  public static Fault silenceAfterHeaders() {
    return new Fault(
        exchange -> {
          exchange.head(200, "");
          exchange.staySilent();
        });
  }

  /** Answers a watch with a stream that holds only a 410. */
  public static Fault expiredInStream() {
    return new Fault(
        exchange ->
            exchange.answer(
                200, "", "{\"type\":\"ERROR\",\"object\":" + statusJson(410, "Expired") + "}\n"));
  }

  /** Answers with a stream that closes at once. */
  public static Fault emptyStream() {
    return new Fault(exchange -> exchange.answer(200, "", ""));
  }

  /** Cuts the real reply after this many bytes of its body. */
  public static Fault cutAfterBytes(long bytes) {
    return new Fault(exchange -> exchange.relay(bytes));
  }

  private static String statusJson(int code, String reason) {
    return Json.write(
        Json.of(
            "kind",
            "Status",
            "apiVersion",
            "v1",
            "status",
            "Failure",
            "reason",
            reason,
            "message",
            "injected " + reason,
            "code",
            code));
  }
}
