package dev.launch.k8s.internal.auth;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import okhttp3.OkHttpClient;

/**
 * Sends {@code tls-server-name} in the handshake in place of the host, since proxies such as
 * Teleport's route by it.
 */
final class ServerNameSockets extends SSLSocketFactory {
  private final SSLSocketFactory sockets;
  private final String serverName;

  private ServerNameSockets(SSLSocketFactory sockets, String serverName) {
    this.sockets = sockets;
    this.serverName = serverName;
  }

  /** Also checks the server's certificate against that name, unless checks are off. */
  static void use(
      OkHttpClient.Builder http, OkHttpClient base, String serverName, boolean insecure) {
    http.sslSocketFactory(
        new ServerNameSockets(base.sslSocketFactory(), serverName),
        requireNonNull(base.x509TrustManager()));
    if (!insecure) {
      HostnameVerifier standard = new OkHttpClient().hostnameVerifier();
      http.hostnameVerifier((host, session) -> standard.verify(serverName, session));
    }
  }

  @Override
  public Socket createSocket(Socket plain, String host, int port, boolean autoClose)
      throws IOException {
    SSLSocket socket = (SSLSocket) sockets.createSocket(plain, serverName, port, autoClose);
    // The JDK leaves out a name that has no dot. An address is never sent: RFC 6066, section 3.
    if (!serverName.matches("[\\d.]+|.*:.*")) {
      SSLParameters parameters = socket.getSSLParameters();
      parameters.setServerNames(List.of(new SNIHostName(serverName)));
      socket.setSSLParameters(parameters);
    }
    return socket;
  }

  @Override
  public Socket createSocket(String host, int port) throws IOException {
    return createSocket(new Socket(host, port), host, port, true);
  }

  @Override
  public Socket createSocket(InetAddress host, int port) throws IOException {
    return createSocket(new Socket(host, port), serverName, port, true);
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress localHost, int localPort)
      throws IOException {
    return createSocket(new Socket(host, port, localHost, localPort), host, port, true);
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort)
      throws IOException {
    return createSocket(new Socket(host, port, localHost, localPort), serverName, port, true);
  }

  @Override
  public String[] getDefaultCipherSuites() {
    return sockets.getDefaultCipherSuites();
  }

  @Override
  public String[] getSupportedCipherSuites() {
    return sockets.getSupportedCipherSuites();
  }
}
