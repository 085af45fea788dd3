"""Prints the mean regret of Optuna's default TPE on each table, as `bench search` reads it.

    python measure_tpe.py > ../resources/dev/launch/bench/tpe.json

The committed figures come from Optuna 5.1.0. Trials, workers, durations and seeds are those of the Java benchmark.
"""

import heapq
import json
import math
import statistics
import sys
from typing import Any

import optuna

from make_tables import FOLDER, TABLES, Axis

TRIALS, WORKERS, SEEDS = 40, 4, 50


def duration(seed: int, trial: int) -> float:
    """Repeats SimulatedSweep's draw, which is the first double of a SplittableRandom (SplitMix64)."""
    bits = ((seed << 40) + (trial << 20) + 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> shift) * factor % 2**64
    return 0.5 + ((bits ^ bits >> 31) >> 11) / 2**53


def suggest(trial: optuna.Trial, axis: Axis) -> int:
    """Asks for a value, and returns the index of the nearest one that was trained."""
    name, values = axis["name"], axis["values"]
    if axis["type"] == "choice":
        return values.index(trial.suggest_categorical(name, values))
    is_log = axis["type"].startswith("log")
    draw = trial.suggest_int if axis["type"].endswith("integer") else trial.suggest_float
    value = draw(name, values[0], values[-1], log=is_log)
    distances = [abs(math.log(value / each) if is_log else value - each) for each in values]
    return distances.index(min(distances))


def regret(table: dict[str, Any], seed: int) -> float:
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    running: list[tuple[float, int, float | None]] = []
    now = 0.0
    for index in range(TRIALS + WORKERS):
        if index >= WORKERS:
            now, number, loss = heapq.heappop(running)
            # Optuna learns nothing from a failed trial, so a diverged one is told as the worst.
            study.tell(number, math.inf if loss is None else loss)
        if index < TRIALS:
            trial, cell = study.ask(), 0
            for axis in table["axes"]:
                cell = cell * len(axis["values"]) + suggest(trial, axis)
            heapq.heappush(running, (now + duration(seed, index), index, table["losses"][cell]))
    return study.best_value - min(loss for loss in table["losses"] if loss is not None)


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    means = {}
    for name in sys.argv[1:] or TABLES:
        table = json.loads((FOLDER / f"{name}.json").read_text())
        means[name] = float(f"{statistics.mean(regret(table, seed) for seed in range(SEEDS)):.4g}")
    print(json.dumps(means, indent=2))
