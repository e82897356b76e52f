"""Measure the compound-design workflow: python benchmarks/discovery.py ../shared [PART ...]."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from skptg import PeriodicTableFeaturizer
from skptg.discovery import CommitteeClassifier, DichotomyClassifier, SiteFeaturizer, examine

N_REPEATS = 5
MIN_PROBABILITY = 0.8
MATBENCH_TARGETS = {"expt_is_metal": 0.93, "glass": 0.885}


def report(what, figure, target, met):
    print(f"| {what} | {figure} | {target} | {'yes' if met else 'no'} |", flush=True)


def spread(values):
    return f"{np.mean(values):.4f} ({np.min(values):.3f}–{np.max(values):.3f})"


def perovskites(data):
    frame = pd.read_csv(data / "perovskites.csv")
    return frame[["A", "B", "X"]], frame["perovskite"].to_numpy()


def default_model():
    return make_pipeline(SiteFeaturizer(), CommitteeClassifier(random_state=0))


def timing(data):
    X, y = perovskites(data)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        default_model().fit(X, y)
        seconds.append(time.perf_counter() - start)
    median = np.median(seconds)
    report(f"Perovskites: a fit on all {len(X)} rows", f"{median:.1f} s", "≤ 20 s", median <= 20)


def accuracy(data):
    X, y = perovskites(data)
    model = DichotomyClassifier(default_model(), min_probability=MIN_PROBABILITY)
    runs = pd.DataFrame(examine(model, X, y, random_state=n).summary for n in range(N_REPEATS))
    overall, abstained, rest = runs["accuracy"], 1 - runs["answered"], runs["accuracy_answered"]
    report("Perovskites: accuracy", spread(overall), "≥ 0.925", overall.mean() >= 0.925)
    report("Share left uncertain", spread(abstained), "≤ 0.15", abstained.mean() <= 0.15)
    report("Accuracy on the rest", spread(rest), "≥ 0.965", rest.mean() >= 0.965)


def suspects(data):
    X, y = perovskites(data)
    caught = []
    for seed in range(10):
        flipped = np.random.default_rng(seed).choice(len(y), round(0.05 * len(y)), replace=False)
        noisy = y ^ np.isin(np.arange(len(y)), flipped)
        ranked = examine(default_model(), X, noisy, random_state=seed).suspects
        caught.append(np.isin(flipped, ranked.index[: len(y) // 10]).mean())
    what = "Flipped labels among the 10% most suspect"
    report(what, spread(caught), "≥ 0.75", np.mean(caught) >= 0.75)


def matbench(data):
    for task, target in MATBENCH_TARGETS.items():
        frame = pd.read_csv(data / "matbench" / f"{task}.csv", keep_default_na=False)
        # The descriptor learns nothing from the sample, so it is computed once.
        X = PeriodicTableFeaturizer.from_preset("full").fit_transform(frame["formula"])
        folds = StratifiedKFold(5, shuffle=True, random_state=18012019)
        scores = cross_val_score(
            CommitteeClassifier(random_state=0),
            X,
            frame["target"],
            scoring="balanced_accuracy",
            cv=folds,
        )
        report(
            f"`{task}`: balanced accuracy", spread(scores), f"≥ {target}", scores.mean() >= target
        )


PARTS = {part.__name__: part for part in (timing, accuracy, suspects, matbench)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    print("| Measure | Mean (range) | Target | Met |\n|---|---|---|---|")
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.shared / "data")
