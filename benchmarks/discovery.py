"""Measure the compound-design workflow: python benchmarks/discovery.py ../shared [PART ...]."""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from skptg import PeriodicTableFeaturizer, parse_formula
from skptg._support.seeding import seeded_clone
from skptg.datasets import load_formation_enthalpies
from skptg.discovery import (
    CommitteeClassifier,
    CommitteeRegressor,
    ConsensusSelector,
    DichotomyClassifier,
    SiteFeaturizer,
    examine,
)
from skptg.discovery.members import LEARNERS

NEW_LEARNERS = ("estimates", "deadlock", "syndromes", "pyramid")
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
    return make_pipeline(SiteFeaturizer(amounts=(1, 1, 3)), CommitteeClassifier(random_state=0))


def cpu_seconds(model, X, y):
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start


def timing(data):
    median = np.median([cpu_seconds(default_model(), *perovskites(data)) for _ in range(3)])
    report("Perovskites: a fit on all the rows", f"{median:.1f} s", "≤ 20 s", median <= 20)


def report_sure_answers(title, examinations):
    labels = pd.concat([one.results["label"] for one in examinations]).to_numpy()
    for label, probability in pd.concat([one.probabilities for one in examinations]).items():
        right = labels[probability >= MIN_PROBABILITY] == label
        what = f"{title}: right when {'perovskite' if label else 'not'} has p ≥ {MIN_PROBABILITY}"
        report(what, f"{right.mean():.3f} of {len(right):,}", "≥ 0.8", right.mean() >= 0.8)


def accuracy(data):
    X, y = perovskites(data)
    model = DichotomyClassifier(default_model(), min_probability=MIN_PROBABILITY)
    examinations = [examine(model, X, y, random_state=n) for n in range(N_REPEATS)]
    runs = pd.DataFrame(one.summary for one in examinations)
    overall, abstained, rest = runs["accuracy"], 1 - runs["answered"], runs["accuracy_answered"]
    report("Perovskites: accuracy", spread(overall), "≥ 0.95", overall.mean() >= 0.95)
    report("Share left uncertain", spread(abstained), "≤ 0.15", abstained.mean() <= 0.15)
    report("Accuracy on the rest", spread(rest), "≥ 0.965", rest.mean() >= 0.965)
    report_sure_answers("All rows", examinations)


def elements(data):
    X, y = perovskites(data)
    for site in X:
        folds = list(GroupKFold(5).split(X, y, X[site]))
        score = examine(default_model(), X, y, cv=folds, random_state=0).summary["accuracy"]
        print(f"| Accuracy with the elements of {site} held out | {score:.3f} | | |", flush=True)


def rare(data):
    X, y = perovskites(data)
    others, examinations = np.flatnonzero(y == 0), []
    for seed in range(10):
        kept = np.random.default_rng(seed).permutation(np.flatnonzero(y))[: round(len(others) / 19)]
        rows = np.r_[others, kept]
        examinations.append(examine(default_model(), X.iloc[rows], y[rows], random_state=seed))
    report_sure_answers("Thinned to 5%", examinations)
    balanced = [one.summary["balanced_accuracy"] for one in examinations]
    print(f"| Thinned to 5%: balanced accuracy | {spread(balanced)} | | |", flush=True)


def learners(data):
    X, y = perovskites(data)
    # The attributes learn nothing from the sample, so they are computed once.
    attributes = SiteFeaturizer(amounts=(1, 1, 3)).fit_transform(X)
    runs = []
    for seed in range(N_REPEATS):
        for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
            selector = ConsensusSelector(12, random_state=seed).fit(attributes[train], y[train])
            selected = selector.transform(attributes)
            for name in NEW_LEARNERS:
                model = seeded_clone(LEARNERS[name](), seed)
                seconds = cpu_seconds(model, selected[train], y[train])
                runs.append((name, seed, model.score(selected[test], y[test]), seconds))
    for name, own in pd.DataFrame(runs, columns=["name", "seed", "score", "time"]).groupby("name"):
        scores, slowest = own.groupby("seed")["score"].mean(), own["time"].max()
        met = scores.mean() >= 0.88 and slowest <= 5
        report(
            f"`{name}` on 12 attributes", f"{spread(scores)}; {slowest:.2f} s", "≥ 0.88; ≤ 5 s", met
        )


def large_fit(name):
    X, y = make_classification(5000, 50, n_informative=10, flip_y=0.1, random_state=0)
    seconds = cpu_seconds(seeded_clone(LEARNERS[name](), 0), X, y)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def large(data):
    for name in NEW_LEARNERS:
        # A process of its own gives each its own peak of memory.
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            seconds, megabytes = pool.submit(large_fit, name).result()
        figure, met = f"{seconds:.1f} s; {megabytes:.0f} MB", seconds <= 60 and megabytes < 1000
        report(f"`{name}` on 5,000 × 50", figure, "≤ 60 s; < 1 GB", met)


def numbers(data):
    formulas, enthalpies = load_formation_enthalpies(return_X_y=True)
    atoms = [parse_formula(formula) for formula in formulas]
    rows = [row for row, one in enumerate(atoms) if list(one.values()) == [1, 2]]
    X, y = pd.DataFrame([list(atoms[row]) for row in rows]), np.asarray(enthalpies)[rows]
    model = make_pipeline(SiteFeaturizer(amounts=(1, 2)), CommitteeRegressor())
    splits = {"random folds": 5, "elements of A held out": list(GroupKFold(5).split(X, y, X[0]))}
    for name, cv in splits.items():
        scores = examine(model, X, y, cv=cv, random_state=0).summary
        figure = "MAE {mae:.3f}; coverage {coverage:.3f}; width {interval_width:.2f}".format(
            **scores
        )
        print(f"| Enthalpy of {len(X)} AX₂, {name} | {figure} | | |", flush=True)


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


PARTS = {
    part.__name__: part
    for part in (large, learners, timing, accuracy, elements, rare, suspects, numbers, matbench)
}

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
