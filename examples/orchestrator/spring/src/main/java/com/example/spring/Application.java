package com.example.spring;

import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.k8s.KubernetesRunner;
import java.nio.file.Path;
import java.util.UUID;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** Runs one Job on the cluster of {@code --kubeconfig=PATH}, and exits with 0 if it finished. */
@SpringBootApplication
public class Application {
  // Spring closes it with the context, since it is AutoCloseable.
  @Bean
  Runner runner(@Value("${kubeconfig}") String kubeconfig) {
    return KubernetesRunner.builder().kubeconfig(Path.of(kubeconfig)).build();
  }

  public static void main(String[] args) throws InterruptedException {
    RunSpec hello =
        RunSpec.builder()
            .id("spring/" + UUID.randomUUID())
            .image("busybox:1.36")
            .command("echo", "hello")
            .build();
    RunStatus status;
    try (ConfigurableApplicationContext context = SpringApplication.run(Application.class, args)) {
      status = context.getBean(Runner.class).submit(hello).await();
    }
    System.out.println(status);
    System.exit(status.state() == RunState.FINISHED ? 0 : 1);
  }
}
