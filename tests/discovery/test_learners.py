import re
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skptg.discovery import (
    DeadlockTestClassifier,
    EstimateCalculationClassifier,
    PyramidalNetworkClassifier,
    WeightedSyndromeClassifier,
)
from skptg.discovery.learners.network import ANY, grow
from skptg.discovery.members import LEARNERS


def noise(seed, n_rows=18, n_columns=5):
    rng = np.random.default_rng(seed)
    return *rng.normal(size=(2, n_rows, n_columns)), np.arange(n_rows) % 4 % 3


def plain_shares(new, X, y, sets, tolerances):
    shares = []
    for row in new:
        votes = [sum((abs(row - x) <= tolerances)[list(one)].all() for one in sets) for x in X]
        means = np.bincount(y, votes) / np.bincount(y)
        shares.append(means / means.sum() if means.any() else np.bincount(y) / len(y))
    return shares


@pytest.mark.parametrize("k", [1, 2, 4])
def test_estimates_are_the_votes_over_all_subsets(k):
    X, new, y = noise(k)
    model = EstimateCalculationClassifier(k=k, epsilon=0.8).fit(X, y)
    expected = plain_shares(new, X, y, list(combinations(range(5), k)), 0.8 * X.std(axis=0))
    assert_allclose(model.predict_proba(new), expected)


def test_repeats_do_not_change_the_fitted_tolerance():
    X, _, y = noise(0, 60)
    X[:, :2] += y[:, None]
    once = EstimateCalculationClassifier().fit(X, y)
    thrice = EstimateCalculationClassifier().fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert once.k_ == thrice.k_
    assert_allclose(once.tolerances_, thrice.tolerances_)


@pytest.mark.parametrize("seed", range(3))
def test_all_the_irreducible_tests_are_found_and_vote(seed):
    X, new, y = noise(seed, 12, 6)
    tolerances = 0.4 * X.std(axis=0)
    pairs = [abs(X[i] - X[j]) > tolerances for i, j in combinations(range(12), 2) if y[i] != y[j]]
    subsets = [set(one) for size in range(1, 7) for one in combinations(range(6), size)]
    tests = [one for one in subsets if all(pair[list(one)].any() for pair in pairs)]
    deadlock = [one for one in tests if not any(other < one for other in tests)]
    model = DeadlockTestClassifier(n_tests=400, random_state=0).fit(X, y)
    assert {tuple(np.flatnonzero(one)) for one in model.tests_} == {
        tuple(sorted(one)) for one in deadlock
    }
    assert_allclose(model.predict_proba(new), plain_shares(new, X, y, deadlock, tolerances))


def test_syndromes_take_the_best_cuts_and_weigh_their_cells():
    rng = np.random.default_rng(0)
    X = rng.integers(6, size=(200, 2))
    y = (X[:, 0] > 1) ^ (X[:, 1] > 3) ^ (rng.random(200) < 0.15)

    def cells(columns, cuts):
        by_cell = pd.Series(y).groupby(list((X[:, columns] > cuts).T))
        return by_cell.transform("size"), by_cell.transform("mean")

    votes = weights = 0
    for columns in [0], [1], [0, 1]:
        options = (cells(columns, cuts) for cuts in product(range(5), repeat=len(columns)))
        n, share = max(options, key=lambda one: ((one[1] - y.mean()) ** 2).sum())
        weight = n / (n + 1) / (share * (1 - share) + y.var() / n)
        votes, weights = votes + weight * share, weights + weight
    assert_allclose(WeightedSyndromeClassifier().fit(X, y).predict_proba(X)[:, 1], votes / weights)


def test_shared_inputs_become_nodes():
    examples = [[0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 2]]
    nodes = [node for node in grow(np.array(examples)).tolist() if node.count(ANY) < 3]
    assert sorted(nodes) == sorted([*examples, [0, 0, 0, ANY], [0, 0, ANY, ANY]])


@pytest.mark.parametrize("seed", range(3))
def test_the_network_knows_every_example_and_reads_as_its_formulas(seed):
    rng = np.random.default_rng(seed)
    grid = rng.permutation(list(product(range(3), repeat=4)))
    X, y = grid[:50], rng.integers(3, size=50)
    model = PyramidalNetworkClassifier(random_state=0).fit(X, y)
    assert_array_equal(model.predict(X, abstain=True), y)
    formulas = model.formulas(list("abcd"))
    for row, answer in zip(grid, model.predict(grid, abstain=True), strict=True):
        true = [
            label
            for label, text in formulas.items()
            if eval(
                text.replace("≤", "<=").replace("≥", ">=").replace("\n", " "),
                dict(zip("abcd", row, strict=True)),
            )
        ]
        assert answer == (true[0] if len(true) == 1 else "uncertain")


@pytest.mark.parametrize("name", LEARNERS)
def test_a_planted_rule_is_learned_and_named(name):
    X = pd.DataFrame(np.random.default_rng(0).random((500, 4)), columns=["a", "r", "b", "q"])
    y = np.where((X["r"] > 0.4) & (X["q"] < 0.6), "forms", "absent")
    model = LEARNERS[name]()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    assert model.fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.85
    why = model.explain(pd.DataFrame([[0.5, 0.8, 0.5, 0.2]], ["new"], X.columns), top=2).loc["new"]
    assert why["predicted"] == "forms"
    assert {"r", "q"} <= set(re.findall(r"\w+", why["reason"]))


@pytest.mark.parametrize("name", list(LEARNERS)[:4])
def test_attributes_that_say_nothing_give_an_answer_and_no_false_reason(name):
    model = LEARNERS[name]().fit(np.ones((6, 2)), list("abbbba"))
    why = model.explain([[1, 1]]).iloc[0]
    assert why["predicted"] == "b" and "x0" not in why["reason"]
