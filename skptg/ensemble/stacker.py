"""The stacker: members, and a combiner that is fitted to their out-of-fold outputs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, clone

from skptg._support.parallel import one_thread, run_all
from skptg._support.seeding import draw_seed, seeded_clone
from skptg._support.types import Array, Fold, Indices, Seed

from .combiners import RULES, Blend, Evidence
from .learners.base import DRAWS, Learner, PoolingLearner
from .members import (
    Examples,
    NamedMembersMixin,
    fit_member,
    member_outputs,
    named_members,
    pool_member,
    used_columns,
)
from .out_of_fold import out_of_fold
from .probabilities import Calibrator

# The mean of several networks errs about 5% less than one, which raises its best odds this much.
_POOLED_ODDS = 2.5
# A member that this leaves with less weight changes the error too little to repay its time.
_LEAST_WEIGHT = 0.05

#: Each member's outputs by name.
Outputs = dict[str, dict[str, Array]]
#: The folds' fitted copies of the members that pool, each with its member's name.
FoldFits = list[tuple[str, PoolingLearner]]


class Combined(NamedTuple):
    """Predictions of shape (n_rows, n_classes or 1), and how far single trees lie from them."""

    predicted: Array
    spread: Array


class Stacker(NamedMembersMixin, BaseEstimator):
    """Cross-validate several estimators, and combine them by their out-of-fold outputs.

    For classes, each output first becomes probabilities by a logistic regression. The members that
    the combiner uses are then fitted again, to all the rows. One that pools, such as
    `PairNetwork`, is fitted twice and takes in its folds' fits too, since their mean is better
    than any one.

    Parameters
    ----------
    estimators : list of estimators or of (name, estimator)
        ``name__parameter`` reaches them.
    rule : str, default="blend"
        The combiner, one of `RULES`. Only "blend" and "mean" suit numbers.
    n_jobs : int, optional
        How many fits run at once. It does not change the result.
    verbose : bool, default=False
    random_state : int, RandomState or None, default=None
        Seeds the combiner, and each member that has no seed of its own.

    Attributes
    ----------
    outputs_ : list of (str, str)
        The member and the name of each output that is combined.
    members_ : dict
        The fitted members by name.
    calibrators_ : dict
        For classes, each output's map to probabilities.
    rule_ : callable
        The fitted combiner.
    """

    def __init__(
        self,
        estimators: Sequence[Any] | None = None,
        *,
        rule: str = "blend",
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.estimators = estimators
        self.rule = rule
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def cross_fit(
        self,
        examples: Examples,
        folds: Sequence[Fold],
        *,
        weights: Array | None = None,
        fold_weights: Sequence[float] | None = None,
        fold_examples: Callable[[Indices], Examples] | None = None,
    ) -> list[Combined]:
        """Fit, and return a blend of each fold's test rows that took no part in choosing it.

        Parameters
        ----------
        examples : Examples
        folds : list of (train, test)
            They may test a row several times, or never.
        weights : ndarray of shape (n_rows,), optional
            Each row's weight for the combiner, if it is not its weight for the members.
        fold_weights : list of float, optional
            How much each fold counts for the combiner.
        fold_examples : callable, optional
            Returns all the rows as featurized from the given training rows alone. It is needed if
            the featurizer learns.
        """
        if self.rule not in RULES:
            raise ValueError(f"Unknown rule {self.rule!r}. Choose from {', '.join(RULES)}.")
        seed = draw_seed(self.random_state)
        members = {name: seeded_clone(one, seed) for name, one in self._members(examples).items()}
        held_out, fold_fits = self._out_of_fold(members, examples, folds, fold_examples)

        weights = examples.sample_weight if weights is None else weights
        weights = np.ones(len(examples.X)) if weights is None else weights
        rows = np.concatenate([test for _, test in folds])
        truth, weights = examples.truth[rows], weights[rows]
        if fold_weights is not None:
            weights = weights * np.repeat(fold_weights, [len(test) for _, test in folds])
        keys = [(name, key) for name in members for key in held_out[0][name] if key != DRAWS]
        self.calibrators_ = {}
        for name, key in keys if truth.shape[1] > 1 else ():
            scores = np.vstack([outputs[name][key] for outputs in held_out])
            self.calibrators_[output_label(name, key)] = Calibrator.of(scores, truth, weights)
        by_fold = [self._stack(outputs, keys) for outputs in held_out]
        evidence = Evidence(np.vstack(by_fold), examples.X[rows], truth, weights, seed)
        chosen = self._choose(evidence, keys)
        self.outputs_ = [keys[position] for position in chosen]
        self.rule_ = self._fit_rule(replace(evidence, outputs=evidence.outputs[:, chosen]))
        # Features that were learned in a fold are not those of new rows.
        fold_fits = [] if fold_examples else fold_fits
        self._favour_pooled({name for name, _ in fold_fits})

        # The first forest stays in any case, since its spread sets the width of intervals.
        forests = [name for name in members if DRAWS in held_out[0][name]]
        kept = list(dict.fromkeys([*forests[:1], *(name for name, _ in self.outputs_)]))
        self._fit_members({name: members[name] for name in kept}, fold_fits, examples, seed)

        combined = []
        for (_, test), outputs, stacked in zip(folds, held_out, by_fold, strict=True):
            blend = Blend.of(replace(evidence, weights=weights * np.isin(rows, test, invert=True)))
            combined.append(_with_spread(blend(stacked), outputs))
        return combined

    def cross_predict(
        self,
        examples: Examples,
        folds: Sequence[Fold],
        fold_examples: Callable[[Indices], Examples] | None = None,
    ) -> list[Combined]:
        """Return predictions for more folds, by the chosen members fitted to each one's rows."""
        # These folds only show how errors grow far from the data, so short training will do.
        members = {
            name: member.shortened() if isinstance(member, PoolingLearner) else member
            for name, member in self.members_.items()
        }
        held_out, _ = self._out_of_fold(members, examples, folds, fold_examples)
        pairs = zip(held_out, folds, strict=True)
        return [self._combine(outputs, examples.X[test]) for outputs, (_, test) in pairs]

    def combine(self, X: Array, fractions: csr_array | None = None) -> Combined:
        """Return the predictions for new rows, with their spread."""
        return self._combine(self._outputs(self.members_, X, fractions), X)

    def predict_blend(self, X: Array, fractions: csr_array | None = None) -> Array:
        """Return the predictions alone, which spares any forest that only gives the spread."""
        outputs = self._outputs({name for name, _ in self.outputs_}, X, fractions)
        return self.rule_(self._stack(outputs, self.outputs_), X)

    def blend_columns(self, n_columns: int) -> Indices:
        """Return the columns of X that `predict_blend` depends on."""
        used = [used_columns(self.members_[name], n_columns) for name in dict(self.outputs_)]
        return np.unique(np.concatenate(used))

    def _outputs(self, names: Iterable[str], X: Array, fractions: csr_array | None) -> Outputs:
        with one_thread():
            return {name: member_outputs(self.members_[name], X, fractions) for name in names}

    def _fit_members(
        self, members: dict[str, BaseEstimator], fold_fits: FoldFits, examples: Examples, seed: int
    ) -> None:
        # A second fit gains more than longer training, and keeps a second core busy.
        pooling = [name for name, one in members.items() if isinstance(one, PoolingLearner)]
        twins = [clone(members[name]).set_params(random_state=seed ^ 1) for name in pooling]
        calls = [(one, examples) for one in [*twins, *members.values()]]
        fitted = run_all(fit_member, calls, self.n_jobs, self._title("Fitting"))
        self.members_ = dict(zip(members, fitted[len(twins) :], strict=True))
        for name, twin in zip(pooling, fitted, strict=False):
            others = [twin, *(fit for owner, fit in fold_fits if owner == name)]
            with one_thread():
                pool_member(self.members_[name], others, examples)

    def _favour_pooled(self, names: set[str]) -> None:
        """Allow for the mean of a member's fits being better than the single, validated ones."""
        if not (names and isinstance(self.rule_, Blend)):
            return
        owners = np.array([name for name, _ in self.outputs_])
        weights = self.rule_.weights * np.where(np.isin(owners, list(names)), _POOLED_ODDS, 1)
        of_owner = (owners[:, None] == owners) @ weights
        is_kept = of_owner >= (_LEAST_WEIGHT - 1e-9) * weights.sum()
        self.outputs_ = list(compress(self.outputs_, is_kept))
        self.rule_ = Blend(weights[is_kept] / weights[is_kept].sum())

    def _members(self, examples: Examples) -> dict[str, BaseEstimator]:
        members = named_members(self.estimators)
        roles = {None, *(() if examples.roles is None else examples.roles)}
        usable = {
            name: one
            for name, one in members.items()
            if not isinstance(one, Learner) or one.needs_role in roles
        }
        return usable or members

    def _choose(self, evidence: Evidence, keys: list[tuple[str, str]]) -> Indices:
        """Return the positions of the outputs that are worth computing for new rows."""
        if self.rule != "blend":
            return np.arange(len(keys))
        return np.flatnonzero(Blend.of(evidence).weights)

    def _fit_rule(self, evidence: Evidence) -> Any:
        return RULES[self.rule](evidence)

    def _out_of_fold(
        self,
        members: dict[str, BaseEstimator],
        examples: Examples,
        folds: Sequence[Fold],
        fold_examples: Callable[[Indices], Examples] | None,
    ) -> tuple[list[Outputs], FoldFits]:
        # Features that are learned in the fold are learned once, for all the members.
        teams = [members] if fold_examples else [{name: one} for name, one in members.items()]
        jobs = {
            str(list(one)): partial(_fit_predict, one, fold_examples or examples) for one in teams
        }
        results = out_of_fold(jobs, folds, self.n_jobs, self._title("Validating")).values()
        held_out = [
            {name: outputs for team, _ in fold for name, outputs in team.items()}
            for fold in zip(*results, strict=True)
        ]
        return held_out, [one for team in results for _, fits in team for one in fits]

    def _stack(self, outputs: Outputs, keys: Iterable[tuple[str, str]]) -> Array:
        columns = [
            self.calibrators_.get(output_label(name, key), np.asarray)(outputs[name][key])
            for name, key in keys
        ]
        return np.stack(columns, axis=1)

    def _combine(self, outputs: Outputs, X: Array) -> Combined:
        return _with_spread(self.rule_(self._stack(outputs, self.outputs_), X), outputs)

    def _title(self, title: str) -> str | None:
        return title if getattr(self, "verbose", False) else None


def output_label(member: str, output: str) -> str:
    """Return what users see as the name of one of a member's outputs."""
    return f"{member}, {output}" if output else member


def _fit_predict(
    members: dict[str, BaseEstimator],
    source: Examples | Callable[[Indices], Examples],
    train: Indices,
    test: Indices,
) -> tuple[Outputs, FoldFits]:
    examples = source(train) if callable(source) else source
    training, new = examples.take(train), examples.take(test)
    fitted = {name: fit_member(one, training) for name, one in members.items()}
    outputs = {name: member_outputs(one, new.X, new.fractions) for name, one in fitted.items()}
    return outputs, [(name, one) for name, one in fitted.items() if isinstance(one, PoolingLearner)]


def _with_spread(predicted: Array, outputs: Outputs) -> Combined:
    draws = next((one[DRAWS] for one in outputs.values() if DRAWS in one), None)
    if draws is None:
        return Combined(predicted, np.zeros(len(predicted)))
    return Combined(predicted, np.abs(draws - predicted[:, None, -draws.shape[2] :]).mean((1, 2)))
