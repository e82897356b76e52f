from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skptg import PeriodicTableFeaturizer, compare_descriptors
from skptg.chemistry import SYMBOLS, fraction_matrix
from skptg.datasets import load_formation_enthalpies
from skptg.descriptors.blocks.estimates import FILE, pretrained, system_classes
from skptg.evaluation.names import DEFAULT_DESCRIPTORS

FORMULAS, ENTHALPIES = load_formation_enthalpies(return_X_y=True)
BLOCK = PeriodicTableFeaturizer(blocks=["pretrained"]).set_output(transform="pandas")


def test_the_preset_is_full_and_ten_more_columns():
    full, more = map(PeriodicTableFeaturizer.from_preset, ["full", "pretrained"])
    assert more.feature_labels() == full.feature_labels() + BLOCK.feature_labels()
    assert (len(full.feature_labels()), len(BLOCK.feature_labels())) == (688, 10)
    assert FILE.stat().st_size < 10e6


def test_formation_energies_are_near_measured_enthalpies():
    estimated = BLOCK.transform(FORMULAS)["estimated formation energy"]
    assert np.abs(estimated - ENTHALPIES).median() < 0.12


def test_estimates_agree_with_textbook_values():
    known = BLOCK.transform(["MgO", "NaCl", "NiAl", "Fe3O4"]).rename(columns=lambda one: one[10:])
    assert_allclose(known["volume"], [9.3, 22.4, 12.0, 10.6], rtol=0.25)
    assert_allclose(10 ** known["log10 bulk modulus"], [160, 24, 160, 180], rtol=0.3)
    assert (known["band gap"] > 3).tolist() == [True, True, False, False]
    assert known["magnetism"].iloc[[0, 1, 3]].round().tolist() == [0, 0, 1]


def test_a_row_does_not_depend_on_its_batch_or_its_spelling():
    together = BLOCK.transform(FORMULAS)
    assert_array_equal(together[::-2], BLOCK.transform(FORMULAS[::-2]))
    assert_array_equal(together[::97], [BLOCK.featurize(formula) for formula in FORMULAS[::97]])
    assert BLOCK.featurize("LiFePO4") == BLOCK.featurize("O8P2Fe2Li2")


@pytest.mark.parametrize("host", [{"Fe": 1}, {"Al": 0.4, "O": 0.6}, {"Pb": 0.5, "Te": 0.5}])
@pytest.mark.parametrize("dopant", ["C", "Na", "F"])
def test_estimates_are_continuous_in_a_dopant(host, dopant):
    values = BLOCK.transform([host | {dopant: x} for x in np.linspace(0, 0.03, 301)])
    assert (values.diff().abs().max() < 0.03 * BLOCK.transform(FORMULAS[::10]).std()).all()
    assert_array_equal(BLOCK.transform([host | {dopant: 1e-6}]), values[:1])


def test_no_estimate_depends_on_any_value_of_its_own_system(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    from pretrain import pretrain

    random = np.random.default_rng(0)
    systems = [random.choice(SYMBOLS[:30], random.integers(1, 4), False) for _ in range(40)]
    formulas = ["".join(f"{one}{random.integers(1, 5)}" for one in own) for own in systems * 3]
    y, fractions = pd.DataFrame({"y": random.normal(size=120)}, formulas), fraction_matrix(formulas)
    # The limits are those of all the values, so two rows fix them.
    y.iloc[-2:, 0] = -50, 50

    def estimates(frame, name):
        pretrain(frame, tmp_path / name, n_epochs=2)
        return pretrained(tmp_path / name)(fractions)[:, 0]

    before = estimates(y, "before.npz")
    for system in range(3):
        is_own = np.arange(120) % 40 == system
        after = estimates(y.add(9 * is_own, axis=0), f"{system}.npz")
        assert_array_equal(after[is_own], before[is_own])
        assert np.mean(after != before) > 0.5


def test_the_classes_of_systems_are_about_equally_large():
    keys, _, layer, *_ = pretrained().values
    sizes = np.bincount(system_classes(fraction_matrix(FORMULAS), keys, len(layer)))
    assert sizes.min() > 0.8 * sizes.max()


def test_a_comparison_takes_it_by_name_and_states_its_source():
    result = compare_descriptors(FORMULAS[::30], ENTHALPIES[::30], ["full", "pretrained"], cv=3)
    assert result.best == "pretrained"
    assert list(result.learned_from) == ["pretrained"]
    assert "Materials Project and OQMD" in str(result)
    assert "pretrained" not in DEFAULT_DESCRIPTORS
