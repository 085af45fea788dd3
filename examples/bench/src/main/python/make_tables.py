"""Trains scikit-learn models on a grid of settings, and writes the tables of `bench search`.

    OMP_NUM_THREADS=1 python make_tables.py [TABLE]...

The committed tables come from scikit-learn 1.9.1. They hold validation losses, and none of the data.
The data sets are those that scikit-learn bundles:

- digits: E. Alpaydin and C. Kaynak, Optical Recognition of Handwritten Digits (UCI repository)
- cancer: W. Wolberg, W. Street and O. Mangasarian, Breast Cancer Wisconsin, Diagnostic (UCI repository)
- wine: M. Forina and others, PARVUS (UCI repository)
- diabetes: B. Efron, T. Hastie, I. Johnstone and R. Tibshirani, Least Angle Regression, 2004
"""

import functools
import itertools
import json
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn import datasets, preprocessing
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor, RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier, SGDClassifier
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

FOLDER = Path(__file__).resolve().parents[1] / "resources/dev/launch/bench/tables"

Axis = dict[str, Any]
Training = Callable[..., float]
TABLES: dict[str, tuple[Training, dict[str, Axis]]] = {}


def log(low: float, high: float, count: int) -> Axis:
    return {"type": "log", "values": [float(f"{value:.4g}") for value in np.geomspace(low, high, count)]}


def uniform(low: float, high: float, count: int) -> Axis:
    return {"type": "uniform", "values": [round(float(value), 4) for value in np.linspace(low, high, count)]}


def integer(low: int, high: int, step: int = 1) -> Axis:
    return {"type": "integer", "values": list(range(low, high + 1, step))}


def log_integer(*values: int) -> Axis:
    return {"type": "log_integer", "values": list(values)}


def choice(*values: str | int) -> Axis:
    return {"type": "choice", "values": list(values)}


def table(**axes: Axis) -> Callable[[Training], Training]:
    """Registers a function from one value of each axis to a loss."""

    def register(training: Training) -> Training:
        TABLES[training.__name__] = (training, axes)
        return training

    return register


@functools.cache
def split(data: str, scaler: str = "standard") -> tuple[np.ndarray, ...]:
    """Returns the inputs and targets to train on, and then those to validate on."""
    load, rows = {
        "digits": (datasets.load_digits, 400),
        "cancer": (datasets.load_breast_cancer, 200),
        "wine": (datasets.load_wine, 60),
        "diabetes": (functools.partial(datasets.load_diabetes, scaled=False), 250),
    }[data]
    x, y = load(return_X_y=True)
    if data == "diabetes":
        y = preprocessing.scale(y)
    x, x_valid, y, y_valid = train_test_split(x, y, train_size=rows, random_state=0)
    scale = {
        "none": preprocessing.FunctionTransformer,
        "standard": preprocessing.StandardScaler,
        "minmax": preprocessing.MinMaxScaler,
    }[scaler]().fit(x)
    return scale.transform(x), y, scale.transform(x_valid[:600]), y_valid[:600]


def error_rate(model: Any, data: str, scaler: str = "standard") -> float:
    x, y, x_valid, y_valid = split(data, scaler)
    return np.mean(model.fit(x, y).predict(x_valid) != y_valid)


def squared_error(model: Any, scaler: str = "standard") -> float:
    x, y, x_valid, y_valid = split("diabetes", scaler)
    return np.mean((model.fit(x, y).predict(x_valid) - y_valid) ** 2)


def log_loss(probabilities: np.ndarray, labels: np.ndarray) -> float:
    return -np.mean(np.log(np.maximum(1e-3, probabilities[np.arange(len(labels)), labels])))


SCALERS = choice("none", "standard", "minmax")


@table(kernel=choice("rbf", "poly", "sigmoid"), scaler=SCALERS, c=log(1e-2, 1e3, 11), gamma=log(1e-5, 1, 11))
def svc_digits(kernel: str, scaler: str, c: float, gamma: float) -> float:
    return error_rate(SVC(kernel=kernel, C=c, gamma=gamma, max_iter=5000), "digits", scaler)


@table(
    criterion=choice("gini", "entropy"),
    depth=integer(2, 14, 2),
    leaf=log_integer(1, 2, 4, 8, 16, 32),
    features=uniform(0.1, 1, 7),
    pruning=log(1e-4, 0.1, 7),
)
def tree_digits(criterion: str, depth: int, leaf: int, features: float, pruning: float) -> float:
    model = DecisionTreeClassifier(
        criterion=criterion, max_depth=depth, min_samples_leaf=leaf, max_features=features, ccp_alpha=pruning,
        random_state=0,
    )
    return error_rate(model, "digits")


@functools.lru_cache(maxsize=1)
def boosting_losses(data: str, rate: float, depth: int, leaf: int, subsample: float, features: float) -> list[float]:
    """Returns the loss after each tree, so that one fit serves every number of trees."""
    x, y, x_valid, y_valid = split(data)
    model = (GradientBoostingRegressor if data == "diabetes" else GradientBoostingClassifier)(
        n_estimators=64, learning_rate=rate, max_depth=depth, min_samples_leaf=leaf, subsample=subsample,
        max_features=features, random_state=0,
    ).fit(x, y)
    if data == "diabetes":
        return [np.mean((predicted - y_valid) ** 2) for predicted in model.staged_predict(x_valid)]
    return [log_loss(predicted, y_valid) for predicted in model.staged_predict_proba(x_valid)]


@table(
    rate=log(0.005, 1, 8),
    depth=integer(1, 5),
    leaf=log_integer(1, 3, 9, 27),
    subsample=uniform(0.25, 1, 4),
    trees=log_integer(4, 8, 16, 32, 64),
)
def boosting_diabetes(rate: float, depth: int, leaf: int, subsample: float, trees: int) -> float:
    return boosting_losses("diabetes", rate, depth, leaf, subsample, 1.0)[trees - 1]


@table(
    activation=choice("relu", "tanh", "logistic"),
    rate=log(1e-4, 1, 9),
    decay=log(1e-5, 1, 5),
    width=log_integer(8, 16, 32, 64),
    batch=choice(32, 64, 128),
)
def mlp_digits(activation: str, rate: float, decay: float, width: int, batch: int) -> float:
    x, y, x_valid, y_valid = split("digits", "minmax")
    model = MLPClassifier(
        (width,), activation, learning_rate_init=rate, alpha=decay, batch_size=batch, max_iter=8, random_state=0
    )
    return log_loss(model.fit(x, y).predict_proba(x_valid), y_valid)


@table(
    scaler=SCALERS,
    weights=choice("uniform", "distance"),
    power=integer(1, 2),
    components=integer(1, 10),
    neighbours=log_integer(1, 2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135),
)
def knn_diabetes(scaler: str, weights: str, power: int, components: int, neighbours: int) -> float:
    model = make_pipeline(PCA(components), KNeighborsRegressor(neighbours, weights=weights, p=power))
    return squared_error(model, scaler)


@table(
    loss=choice("hinge", "log_loss", "modified_huber"),
    schedule=choice("constant", "invscaling", "adaptive"),
    rate=log(1e-5, 10, 10),
    decay=log(1e-6, 1, 9),
    l1_ratio=uniform(0, 1, 5),
)
def sgd_cancer(loss: str, schedule: str, rate: float, decay: float, l1_ratio: float) -> float:
    model = SGDClassifier(
        loss, penalty="elasticnet", learning_rate=schedule, eta0=rate, alpha=decay, l1_ratio=l1_ratio, max_iter=20,
        random_state=0,
    )
    return error_rate(model, "cancer", "minmax")


@table(kernel=choice("rbf", "poly", "sigmoid"), c=log(1e-2, 1e3, 11), gamma=log(1e-4, 10, 11), epsilon=log(0.01, 2, 7))
def svr_diabetes(kernel: str, c: float, gamma: float, epsilon: float) -> float:
    return squared_error(SVR(kernel=kernel, C=c, gamma=gamma, epsilon=epsilon, max_iter=3000))


@table(
    criterion=choice("gini", "entropy"),
    depth=integer(1, 5),
    leaf=log_integer(1, 2, 4, 8, 16),
    features=uniform(0.1, 1, 5),
    samples=uniform(0.25, 1, 4),
    trees=choice(4, 16),
)
def forest_wine(criterion: str, depth: int, leaf: int, features: float, samples: float, trees: int) -> float:
    x, y, x_valid, y_valid = split("wine")
    model = RandomForestClassifier(
        trees, criterion=criterion, max_depth=depth, min_samples_leaf=leaf, max_features=features,
        max_samples=samples, random_state=0,
    )
    return log_loss(model.fit(x, y).predict_proba(x_valid), y_valid)


@table(
    rate=log(0.01, 2, 8),
    depth=integer(1, 4),
    leaf=log_integer(1, 4, 16, 64),
    subsample=uniform(0.4, 1, 2),
    features=log(0.05, 0.8, 3),
    trees=log_integer(4, 8, 16, 32, 64),
)
def boosting_cancer(rate: float, depth: int, leaf: int, subsample: float, features: float, trees: int) -> float:
    return boosting_losses("cancer", rate, depth, leaf, subsample, features)[trees - 1]


@table(
    solver=choice("adam", "sgd"),
    activation=choice("relu", "tanh"),
    rate=log(1e-4, 0.3, 8),
    decay=log(1e-4, 10, 6),
    width=choice(4, 16, 64),
    layers=integer(1, 3),
)
def mlp_diabetes(solver: str, activation: str, rate: float, decay: float, width: int, layers: int) -> float:
    model = MLPRegressor(
        hidden_layer_sizes=(width,) * layers, activation=activation, solver=solver, learning_rate_init=rate,
        alpha=decay, batch_size=50, max_iter=10, random_state=0,
    )
    try:
        return squared_error(model)
    except ValueError:  # The weights have overflowed.
        return np.nan


@table(
    scaler=SCALERS,
    weights=choice("uniform", "distance"),
    metric=choice("euclidean", "manhattan", "chebyshev"),
    components=log_integer(2, 3, 5, 8, 12, 18, 27, 40, 60),
    neighbours=log_integer(1, 2, 3, 5, 8, 13, 21, 34),
)
def knn_digits(scaler: str, weights: str, metric: str, components: int, neighbours: int) -> float:
    model = make_pipeline(
        PCA(components, random_state=0), KNeighborsClassifier(neighbours, weights=weights, metric=metric)
    )
    return error_rate(model, "digits", scaler)


@table(
    kernel=choice("rbf", "laplacian"),
    scaler=SCALERS,
    gamma=log(1e-6, 10, 11),
    decay=log(1e-6, 100, 9),
    components=log_integer(5, 10, 20, 40, 80),
)
def ridge_cancer(kernel: str, scaler: str, gamma: float, decay: float, components: int) -> float:
    features = Nystroem(kernel, gamma=gamma, n_components=components, random_state=0)
    return error_rate(make_pipeline(features, RidgeClassifier(decay)), "cancer", scaler)


def write(name: str) -> None:
    """Writes the losses with the last axis changing fastest, and null where training diverged."""
    training, axes = TABLES[name]
    losses = [training(*cell) for cell in itertools.product(*(axis["values"] for axis in axes.values()))]
    content = {
        "axes": [{"name": key, **axis} for key, axis in axes.items()],
        "losses": [float(f"{loss:.4g}") if np.isfinite(loss) else None for loss in losses],
    }
    (FOLDER / f"{name}.json").write_text(json.dumps(content, separators=(",", ":")) + "\n")
    print(name, len(losses), "settings", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # Many settings do not converge, and belong in the table all the same.
    sklearn.set_config(skip_parameter_validation=True)
    for each in sys.argv[1:] or TABLES:
        write(each)
