package dev.launch.examples.soak;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.agent.ItemQuery;
import dev.launch.agent.LogStore;
import dev.launch.agent.Placement;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import dev.launch.examples.Invocation;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.k8s.testing.TestNamespace;
import dev.launch.support.TestPostgres;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.Sweeps;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * Runs items and a sweep through three agents and PostgreSQL, under random faults, and checks all
 * that they stored.
 */
public final class Soak {
  private static final Duration HUNG_AFTER = Duration.ofMinutes(4);

  private final Invocation call;
  private final int runs;
  private final long seed;
  private final Random random;
  private final RunQueue queue;
  private final Witness witness;

  private Soak(Invocation call, RunQueue queue, Witness witness) {
    this.call = call;
    this.queue = queue;
    this.witness = witness;
    runs = Math.max(2, call.number("runs").orElse(200));
    seed = Long.parseLong(call.option("seed").orElse("1"));
    random = new Random(seed);
  }

  public static boolean run(Invocation call) throws Exception {
    if (call.option("context").isPresent() || call.option("namespace").isPresent()) {
      throw new IllegalArgumentException(
          "The soak makes its own namespaces, and takes only --kubeconfig to name a cluster");
    }
    if (call.option("faults").filter(value -> !value.equals("off")).isPresent()) {
      throw new IllegalArgumentException("--faults can only be 'off'");
    }
    try (TestCluster cluster =
            call.option("kubeconfig")
                .map(Path::of)
                .map(TestCluster::connect)
                .orElseGet(call::throwaway);
        TestNamespace first = cluster.createNamespace("soak");
        TestNamespace second = cluster.createNamespace("soak");
        TestPostgres postgres = new TestPostgres();
        Witness witness = new Witness(List.of(first, second))) {
      String url = postgres.newSchema();
      Path folder = Files.createTempDirectory("launch-soak");
      Soak soak = new Soak(call, RunQueue.postgres(TestPostgres.dataSource(url)), witness);
      HandledEnds.prepare(url, soak.queue);
      soak.enqueue();
      try (Faults faults = new Faults(List.of(first, second), postgres, url, folder, soak.random);
          Hosts hosts = new Hosts(folder, faults.urlForAgents(), soak.runs, soak.seed)) {
        call.option("faults").ifPresent(off -> faults.turnOff());
        soak.play(faults, hosts);
        faults.mendAll();
        soak.awaitCleanUp(url);
        boolean clean =
            soak.report(
                LogStore.directory(folder.resolve("logs")), faults, HandledEnds.countsByItem(url));
        Stalls.inCalms(folder, faults.calms)
            .forEach(stall -> call.say("An agent's JVM stood still in a calm: " + stall));
        call.say("The agents' logs are in " + folder);
        return clean;
      }
    }
  }

  /** One item in four prefers the second cluster. */
  private void enqueue() {
    Queues.setLimits(queue);
    List<Plan> plans = List.of(Plan.values());
    for (int index = 0; index < runs - Plan.trials(runs); index++) {
      String name = random.nextBoolean() ? Queues.BY_RUNS : Queues.BY_CPU;
      Placement placement = Placement.defaults().queue(name);
      queue.enqueue(
          plans.get(random.nextInt(plans.size())).spec(index, name),
          random.nextInt(4) == 0 ? placement.runners("second", "default") : placement);
    }
  }

  private void play(Faults faults, Hosts hosts) throws Exception {
    long ended = 0;
    long lastEnding = System.nanoTime();
    while (!(ended == runs && sweepState() == Sweep.State.FINISHED)
        && System.nanoTime() - lastEnding < HUNG_AFTER.toNanos()) {
      MILLISECONDS.sleep(1000 + random.nextInt(2000));
      witness.evictDuePods();
      witness.itemsToCancel().forEach(queue::cancel);
      long now =
          queue.counts(ItemQuery.all().ended()).values().stream()
              .flatMap(counts -> counts.values().stream())
              .mapToLong(count -> count)
              .sum();
      lastEnding = now > ended ? System.nanoTime() : lastEnding;
      ended = now;
      call.say(
          String.format("%tT ", System.currentTimeMillis())
              + ended
              + " of "
              + runs
              + " ended; now: "
              + faults.next(hosts));
    }
  }

  /** A run that a frozen agent might have submitted again is deleted only after ten leases. */
  private void awaitCleanUp(String url) throws Exception {
    long deadline = System.nanoTime() + Host.LEASE.multipliedBy(20).toNanos();
    while ((!witness.presentJobs().isEmpty() || HandledEnds.countsByItem(url).size() < runs)
        && deadline - System.nanoTime() > 0) {
      MILLISECONDS.sleep(500);
    }
  }

  private Sweep.State sweepState() {
    try (Sweeps sweeps = Sweeps.builder(queue).build()) {
      return sweeps.open("sweep").map(Sweep::state).orElse(Sweep.State.RUNNING);
    }
  }

  private boolean report(LogStore logs, Faults injected, Map<String, Integer> handledEnds) {
    Map<String, Integer> faults = injected.counts;
    Audit audit = new Audit(queue, logs, witness, injected.calms);
    for (List<QueueItem> page = queue.items(ItemQuery.all());
        !page.isEmpty();
        page = queue.items(ItemQuery.all().after(page.get(page.size() - 1)))) {
      page.forEach(item -> audit.check(item, handledEnds.getOrDefault(item.id(), 0)));
    }
    Sweep.State sweep = sweepState();
    if (sweep != Sweep.State.FINISHED) {
      audit.add(
          sweep == Sweep.State.RUNNING ? Audit.Problem.HUNG : Audit.Problem.FAILED_BY_TROUBLE,
          "The sweep is " + sweep);
    }
    Map<String, Object> result = new LinkedHashMap<>(Map.of("runs", runs));
    StringJoiner summary = new StringJoiner(", ", runs + " runs: ", "");
    audit.found.forEach(
        (problem, cases) -> {
          cases.forEach(what -> call.say(problem + ": " + what));
          summary.add(cases.size() + " " + problem.words);
          result.put(problem.key, cases.size());
        });
    result.putAll(
        new TreeMap<>(
            Map.of(
                "lines",
                audit.lines,
                "flaggedGaps",
                audit.flaggedGaps,
                "falseFlags",
                audit.falseFlags.size(),
                "podsInCalms",
                audit.podsInCalms,
                "faults",
                faults)));
    call.say(faults.values().stream().mapToInt(count -> count).sum() + " faults: " + faults);
    audit.falseFlags.forEach(flag -> call.say("A flag with no known loss: " + flag));
    call.say(
        audit.lines
            + " lines were kept, with "
            + audit.flaggedGaps
            + " flagged gaps, of which "
            + audit.falseFlags.size()
            + " had no known loss");
    call.say("The attempts on each runner: " + audit.attemptsByRunner);
    call.say(audit.podsInCalms + " pods lived wholly in a calm");
    call.say("Kubernetes itself doubled a pod of: " + witness.doubledByKubernetes());
    call.say(summary.toString());
    call.result(result);
    return audit.found.values().stream().allMatch(List::isEmpty);
  }
}
