import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_validate

from skptg import CompositionKFold, parse_formula
from skptg.chemistry import fraction_matrix
from skptg.datasets import load_formation_enthalpies
from skptg.model_selection.folds import deal
from skptg.model_selection.groups import families
from skptg.model_selection.splitter import KINDS

FORMULAS = np.asarray(load_formation_enthalpies().data)[::8]
HOSTS = ["Mg", "Ca", "Sr", "Ba", "Fe", "Ni", "Zn", "Cd"]
SERIES = [f"{host}{1 - x:.2f}Li{x:.2f}O" for host in HOSTS for x in np.linspace(0, 0.15, 6)]


def sides(X, *args, **options):
    X = np.asarray(X)
    return [(X[train], X[test]) for train, test in CompositionKFold(*args, **options).split(X)]


@pytest.mark.parametrize("by", KINDS[:-1])
def test_every_row_is_tested_once_and_spellings_stay_together(by):
    doubled = [*FORMULAS, *({k: 3 * n for k, n in parse_formula(one).items()} for one in FORMULAS)]
    folds = list(CompositionKFold(4, by).split(doubled))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(doubled)))
    for train, test in folds:
        assert not set(train % len(FORMULAS)) & set(test % len(FORMULAS))


def test_a_doping_series_is_one_family_and_two_oxides_are_two():
    assert (families(fraction_matrix(SERIES)).reshape(8, 6).std(axis=1) == 0).all()
    assert len(set(families(fraction_matrix([*SERIES, "TiO2", "Ti2O3"])))) == 10


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 5))
def test_families_do_not_chain_nor_depend_on_the_order(seed, n_elements):
    random = np.random.default_rng(seed)
    points = np.pad(random.dirichlet(np.full(n_elements, 8), 80), [(0, 0), (0, 118 - n_elements)])
    family, near = families(csr_array(points)), cdist(points, points, "cityblock") <= 0.1201
    for one in set(family):
        assert near[np.ix_(family == one, family == one)].all(axis=1).any()
    order = random.permutation(80)
    assert (families(csr_array(points[order])) == family[order]).all()


def test_the_distance_shrinks_only_for_a_family_that_holds_most_rows():
    steels = [{"Fe": 99, "C": carbon} for carbon in np.linspace(0.1, 1, 60)]
    assert all(2 < len(test) < 40 for _, test in sides(steels))
    family = families(fraction_matrix([*SERIES, *steels]), n_needed=5)
    assert len(set(family[: len(SERIES)])) == len(HOSTS)
    assert len(set(family[len(SERIES) :])) > 1


def test_systems_stay_together():
    for train, test in sides(FORMULAS, by="system"):
        systems = [{frozenset(parse_formula(one)) for one in side} for side in (train, test)]
        assert not systems[0] & systems[1]


def test_clusters_follow_the_chemistry():
    salts = [a + b for a in ("Na", "K", "Rb") for b in ("Cl", "Br")]
    alloys = [a + b for a in ("Ti", "Zr", "Hf") for b in ("Ni", "Co")]
    assert {tuple(test) for _, test in sides(salts + alloys, 2, "cluster")} == {
        tuple(salts),
        tuple(alloys),
    }


def test_a_fold_by_element_tests_exactly_the_rows_that_hold_its_elements():
    for train, test in sides(FORMULAS, by="element"):
        seen = set().union(*map(parse_formula, train))
        assert all(set(parse_formula(one)) - seen for one in test)
        assert len(train) + len(test) == len(FORMULAS)
    with pytest.raises(ValueError, match="only 0 element"):
        sides(["SiGe", "SiGe2", "SiGe3"], 2, "element")


def test_classes_are_shared_out_and_a_rare_one_is_refused():
    labels = np.where(np.arange(len(FORMULAS)) % 50 == 0, "rare", "usual")
    for _, test in CompositionKFold(5).split(FORMULAS, labels):
        assert (labels[test] == "rare").sum() in (1, 2)
    with pytest.raises(ValueError, match="'rare' is too small for 7 folds"):
        list(CompositionKFold(7).split(FORMULAS, labels))


@pytest.mark.parametrize("routing", [False, True])
def test_it_serves_scikit_learn_with_a_frame_and_groups(routing):
    frame, groups = pd.DataFrame({"T": 300, "Formula": SERIES}), np.arange(48) // 12
    given = {"params": {"groups": groups}} if routing else {"groups": groups}
    with config_context(enable_metadata_routing=routing):
        result = cross_validate(
            DummyRegressor(),
            frame,
            np.arange(48.0),
            cv=CompositionKFold(4),
            **given,
            return_indices=True,
        )
    assert [len(set(groups[test])) for test in result["indices"]["test"]] == [1] * 4


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 15), min_size=30), st.integers(0, 99))
def test_dealt_folds_are_even_and_keep_groups_whole(labels, seed):
    groups = np.array([*labels, 16, 17, 18])
    folds = deal(groups, 3, seed)
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)
    assert np.ptp([len(test) for _, test in folds]) <= np.bincount(groups).max()
