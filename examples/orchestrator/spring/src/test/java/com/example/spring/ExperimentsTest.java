package com.example.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.launch.RunSpec;
import dev.launch.agent.RunQueue;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;
import org.springframework.transaction.annotation.EnableTransactionManagement;

/** JDBC_URL names a PostgreSQL, in which this makes a schema of its own. */
@SpringJUnitConfig
@EnabledIfEnvironmentVariable(named = "JDBC_URL", matches = ".+")
class ExperimentsTest {
  @Configuration
  @EnableTransactionManagement(proxyTargetClass = true)
  static class Beans {
    @Bean
    DataSource dataSource() {
      DriverManagerDataSource source = new DriverManagerDataSource(System.getenv("JDBC_URL"));
      String schema = "experiments_" + System.currentTimeMillis();
      new JdbcTemplate(source).execute("CREATE SCHEMA " + schema);
      source.setSchema(schema);
      return source;
    }

    @Bean
    JdbcTransactionManager transactionManager(DataSource source) {
      return new JdbcTransactionManager(source);
    }

    @Bean
    RunQueue queue(DataSource source) {
      return RunQueue.postgres(source);
    }

    @Bean
    Experiments experiments(DataSource source, RunQueue queue) {
      return new Experiments(new JdbcTemplate(source), queue);
    }
  }

  private static RunSpec spec(String id) {
    return RunSpec.builder().id(id).image("train").build();
  }

  @Test
  void aRowAndItsItemStayInStep(
      @Autowired Experiments experiments, @Autowired RunQueue queue, @Autowired DataSource source) {
    experiments.start("bert", spec("first"));
    assertThatThrownBy(() -> experiments.start("bert", spec("second")))
        .isInstanceOf(DuplicateKeyException.class);
    assertThat(queue.item("second")).isEmpty();

    queue.cancel("first");

    JdbcTemplate jdbc = new JdbcTemplate(source);
    await()
        .untilAsserted(
            () ->
                assertThat(jdbc.queryForList("SELECT state FROM experiments", String.class))
                    .containsExactly("STOPPED"));
  }
}
