from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

from skptg.surface import one_parameter_rules, simulate

FROZEN = np.arange(32) >= 16
RULES = np.random.default_rng(0).random((6, 32))


def neighbourhoods(lattice):
    padded = np.vstack([np.ones_like(lattice[:1]), lattice, np.zeros_like(lattice[:1])]).astype(int)
    centre, up, down = padded[1:-1], padded[2:], padded[:-2]
    return 16 * centre + 8 * up + 4 * down + 2 * np.roll(centre, 1, 1) + np.roll(centre, -1, 1)


def step(lattice, rule, random):
    chances = np.array([0, *rule[1:-1], 1])
    return random.random(lattice.shape) < chances[neighbourhoods(lattice)]


def measure(lattice, thickness, n_steps):
    heights = (lattice * np.arange(1, len(lattice) + 1)[:, None]).max(axis=0)
    rate = (lattice.sum(axis=0).mean() - thickness) / n_steps
    return [rate, heights.std(), entropy(np.bincount(heights), base=2)]


def test_surfaces_worked_out_by_hand():
    blinking = np.isin(np.arange(32), [4])  # A flat surface's top layer and the one above it swap.
    assert simulate([FROZEN, np.zeros(32), np.ones(32)]).to_numpy().tolist() == [
        [0, 0, 0],
        [-1, 0, 0],
        [1, 0, 0],
    ]
    _, lattices = simulate(blinking, width=3, thickness=2, n_steps=1, return_lattices=True)
    assert lattices[0, :, :, 0].tolist() == [[1, 1, 0, 0], [1, 0, 1, 0]]


def test_one_step_of_random_deposition_is_binomial():
    rule = FROZEN.astype(float)
    rule[4] = 0.2
    physics = simulate(rule, n_steps=1, thickness=1, width=200_000, random_state=0)
    np.testing.assert_allclose(physics.iloc[0], [0.2, 0.4, entropy([0.2, 0.8], base=2)], atol=0.005)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.booleans(), min_size=32, max_size=32), st.integers(1, 70))
def test_every_step_and_measure_matches_the_plain_version(entries, width):
    rule = np.array(entries, dtype=float)
    rule[4] = 0.5  # The one uncertain entry, which roughens the surface.
    physics, lattices = simulate(
        rule, width=width, thickness=10, return_lattices=True, random_state=0
    )
    history = lattices[0]
    assert history[0, :10].all() and not history[0, 10:].any()
    for before, after in pairwise(history):
        certain = neighbourhoods(before) != 4
        assert (step(before, rule, np.random.default_rng(0)) == after)[certain].all()
    np.testing.assert_allclose(physics.iloc[0], measure(history[-1], 10, 10), atol=1e-12)


@pytest.mark.parametrize("rule", RULES[:3])
def test_random_rules_match_the_plain_version_in_distribution(rule):
    lattice = np.repeat(np.arange(20)[:, None] < 10, 20_000, axis=1)
    random = np.random.default_rng(0)
    for _ in range(10):
        lattice = step(lattice, rule, random)
    physics = simulate(rule, thickness=10, n_repeats=50, random_state=0)
    np.testing.assert_allclose(physics.iloc[0], measure(lattice, 10, 10), atol=0.015, rtol=0.02)


def test_runs_are_as_noisy_as_independent_draws():
    rules = np.tile(FROZEN.astype(float), (2000, 1))
    rules[:, 4], rules[:, 1] = 0.5, np.linspace(0, 1, 2000)  # Entry 1 does not arise in one step.
    rates = simulate(rules, n_steps=1, thickness=1, random_state=0)["rate"]
    assert rates.std() == pytest.approx(0.5 / np.sqrt(1024), rel=0.06)


def test_a_result_depends_on_the_rule_and_the_seed_alone():
    expected = simulate(RULES, random_state=0).to_numpy()
    many = simulate(np.tile(RULES[::-1], (100, 1)), n_jobs=2, random_state=0)  # several tasks
    assert (many.to_numpy()[::-1] == np.tile(expected, (100, 1))).all()
    assert (simulate(RULES[3], random_state=0).to_numpy() == expected[3]).all()
    assert (simulate(RULES, random_state=1).to_numpy() != expected).any(axis=1).all()


def test_a_frame_keeps_its_index_and_its_values():
    rules = pd.DataFrame(RULES.copy(), index=list("abcdef"))
    assert simulate(rules).index.tolist() == list("abcdef")
    assert (rules.to_numpy() == RULES).all()


def test_the_rate_falls_with_the_chance_of_desorption():
    rates = simulate(one_parameter_rules(np.linspace(0, 1, 11)), random_state=0)["rate"]
    assert rates.is_monotonic_decreasing
    np.testing.assert_allclose(rates, -rates[::-1], atol=0.04)


def test_only_a_surface_that_leaves_the_lattice_is_refused():
    assert simulate([np.zeros(32), np.ones(32)], thickness=10)["rate"].tolist() == [-1, 1]
    assert simulate(FROZEN, thickness=1, n_steps=100)["rate"].tolist() == [0]
    for rule in np.zeros(32), np.ones(32):
        with pytest.raises(ValueError, match="leave the lattice"):
            simulate(rule, thickness=9)


@pytest.mark.parametrize(
    ("rules", "options", "message"),
    [
        (RULES * 2, {}, r"\[0, 1\], but entry 0 of rule 0"),
        (-RULES, {}, r"\[0, 1\]"),
        (RULES * np.nan, {}, "is nan"),
        (RULES.T, {}, r"not \(32, 6\)"),
        (RULES[None], {}, "shape"),
        (RULES[:0], {}, "shape"),
        (RULES, {"width": 0}, "width"),
        (RULES, {"width": 10**9}, "would hold over"),
    ],
)
def test_bad_input_is_named(rules, options, message):
    with pytest.raises(ValueError, match=message):
        simulate(rules, **options)


def test_p_is_a_probability():
    with pytest.raises(ValueError, match="P must be"):
        one_parameter_rules([0.5, 1.1])
