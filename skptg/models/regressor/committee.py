"""Fitting the regressor's learners in folds, and blending them by their held-out errors."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from skptg._support.parallel import one_blas_thread
from skptg._support.types import Array, Indices

from .learners import SAMPLE_ROWS, Forest, Kernels, Mixture, Network
from .scales import Features

# A kernel's cost grows as the cube of its rows, so beyond this it gets a sample, and networks join.
_KERNEL_ROWS = 6000
# Beyond this, such a sample is too small a share to help.
_NETWORKS_ALONE = 20_000
_BLEND_STEPS = 20


class Opinions(NamedTuple):
    """Predictions for some rows: a column for each member of a committee, and for each tree."""

    members: Array
    trees: Array

    def blend(self, weights: Array) -> tuple[Array, Array]:
        """Return the blended predictions, and how far the trees scatter around them."""
        blended = (self.members * weights).sum(axis=1)
        return blended, np.abs(self.trees - blended[:, None]).mean(axis=1)


class Committee(NamedTuple):
    """The fitted learners. Several kernels, or several networks, are averaged."""

    forest: Forest
    mixture: Mixture
    kernels: list[Kernels]
    networks: list[Network]
    fraction_forests: list[Forest]

    @property
    def names(self) -> list[str]:
        """The members' names."""
        smooth = [name for model in self.kernels[:1] + self.networks[:1] for name in model.names]
        on_fractions = ["trees on fractions"] if self.fraction_forests else []
        return ["median of trees", "mean of trees", "rule of mixtures", *smooth, *on_fractions]

    def consult(self, X: Features) -> Opinions:
        """Return the predictions of every member and every tree."""
        trees = self.forest.predict(X)
        members = [np.median(trees, axis=1), trees.mean(axis=1), self.mixture.predict(X)]
        for models in (self.kernels, self.networks):
            if models:
                members.append(np.mean([model.predict(X) for model in models], axis=0))
        if self.fraction_forests:
            fractions = X.take(self.mixture.columns, axis=1)
            votes = np.hstack([forest.predict(fractions) for forest in self.fraction_forests])
            members.append(votes.mean(axis=1))
        return Opinions(np.column_stack(members), trees)


def held_out_folds(n_rows: int, random: np.random.RandomState) -> list[Indices]:
    """Return disjoint sets of rows to hold out: ten tenths of a small set, and less of a large."""
    n_parts = max(min(10, n_rows), n_rows // 2500)
    n_folds = max(2, min(10, math.ceil(18_000 / n_rows)))
    return np.array_split(random.permutation(n_rows), n_parts)[:n_folds]


def cross_fit(
    X: Features,
    y: Array,
    fraction_columns: Indices,
    folds: list[Indices],
    random: np.random.RandomState,
    n_jobs: int | None,
    verbose: bool,
) -> tuple[Committee, list[Opinions]]:
    """Return a committee for new rows, and each fold's predictions by one that never saw it.

    The final committee pools the folds' learners. Only those that are cheap are fitted again.
    """
    n_trees = int(np.clip(1_000_000 / min(len(y), SAMPLE_ROWS), 80, 600)) // len(folds)
    seeds = random.randint(2**31 - 1, size=len(folds))
    run = delayed(partial(_run_fold, X, y, fraction_columns, n_trees))
    with one_blas_thread():
        results = Parallel(n_jobs, prefer="threads", return_as="generator")(map(run, folds, seeds))
        progress = tqdm(results, "Fitting folds", len(folds), leave=False, disable=not verbose)
        committees, opinions = zip(*progress, strict=True)
        forest = Forest.join([committee.forest for committee in committees])
        mixture = Mixture.fit(X, y, np.arange(len(y)), fraction_columns)
        networks = [model for committee in committees for model in committee.networks]
        if len(y) <= _KERNEL_ROWS:
            kernels = [Kernels.fit(X, y, forest.importance)]
        else:
            kernels = [model for committee in committees for model in committee.kernels]
    fraction_forests = [model for committee in committees for model in committee.fraction_forests]
    return Committee(forest, mixture, kernels, networks, fraction_forests), list(opinions)


def _run_fold(
    X: Features, y: Array, fraction_columns: Indices, n_trees: int, fold: Indices, seed: int
) -> tuple[Committee, Opinions]:
    rows = np.delete(np.arange(len(y)), fold)
    with one_blas_thread():
        forest = Forest.fit(X, y, rows, n_trees, seed)
        committee = Committee(forest, Mixture.fit(X, y, rows, fraction_columns), [], [], [])
        if len(y) <= _NETWORKS_ALONE:
            sample = np.random.default_rng(seed).permutation(rows)[:_KERNEL_ROWS]
            committee.kernels.append(Kernels.fit(X[sample], y[sample], forest.importance))
        if len(y) > _KERNEL_ROWS:
            committee.networks.append(Network.fit(X, y, rows, seed))
        else:
            # Within one alloy family, the other columns only blur what each addition does.
            fractions = X.take(fraction_columns, axis=1)
            committee.fraction_forests.append(Forest.fit(fractions, y, rows, n_trees // 2, seed))
        return committee, committee.consult(X[fold])


def blend_weights(members: Array, y: Array) -> Array:
    """Return weights that sum to 1, found by adding whichever member most lowers the mean error.

    This is the ensemble selection of Caruana et al. (2004).
    """
    errors = members - y[:, None]
    counts, summed = np.zeros(members.shape[1]), np.zeros((len(y), 1))
    for _ in range(_BLEND_STEPS):
        best = np.abs(summed + errors).sum(axis=0).argmin()
        counts[best] += 1
        summed += errors[:, [best]]
    return counts / _BLEND_STEPS


def cross_blend(opinions: list[Opinions], targets: list[Array]) -> tuple[Array, Array, Array]:
    """Return the blend's weights, and its predictions and scatter for the folds' rows.

    Each fold is blended with weights from the other folds, so that its errors are honest.
    """
    members, y = np.vstack([fold.members for fold in opinions]), np.concatenate(targets)
    fold_of = np.repeat(np.arange(len(targets)), list(map(len, targets)))
    blends = [
        fold.blend(blend_weights(members[fold_of != number], y[fold_of != number]))
        for number, fold in enumerate(opinions)
    ]
    predicted, scatter = np.hstack(blends)
    return blend_weights(members, y), predicted, scatter
