"""Inverse design: from a wanted rate and roughness to a rule."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from skptg._support.types import Array, Seed

from .rules import N_ENTRIES, check_rules, one_parameter_rules
from .simulation import QUANTITIES, simulate
from .surrogate import SurfaceSurrogate

AIMS = QUANTITIES[:2]
POPULATION = 60
GENERATIONS = 150
FINALISTS = 10
SEARCH_REPEATS = (4, 16)
CONFIRMATION_REPEATS = 32


@dataclass(frozen=True, eq=False)
class SurfaceDesign:
    """A designed rule, and how near it comes to the target.

    Attributes
    ----------
    rule : ndarray of shape (32,)
        The best rule found.
    target, predicted, simulated : Series
        The rate and roughness asked for, predicted by the surrogate, and measured by runs of the
        simulator that played no part in the search.
    reached : bool
        Whether both simulated values are within the tolerance of the target.
    """

    rule: Array
    target: pd.Series
    predicted: pd.Series
    simulated: pd.Series
    reached: bool

    def __str__(self) -> str:
        values = {"target": self.target, "predicted": self.predicted, "simulated": self.simulated}
        verdict = "reached" if self.reached else "out of reach"
        return f"{pd.DataFrame(values).round(3)}\nThe target is {verdict}."


def design_surface(
    surrogate: SurfaceSurrogate,
    *,
    rate: float,
    roughness: float,
    tolerance: float = 0.1,
    random_state: Seed = None,
    **simulation: Any,
) -> SurfaceDesign:
    """Find a rule that gives a surface the wanted rate and roughness.

    Differential evolution searches the surrogate, and the simulator picks the best of its
    candidates. If even that one misses, the search goes on with the simulator itself, so that an
    error of the surrogate does not put a target out of reach.

    Parameters
    ----------
    surrogate : SurfaceSurrogate
        Fitted on what :func:`simulate` returned.
    rate, roughness : float
        The target, in the units of :func:`simulate`.
    tolerance : float, default=0.1
        The miss allowed in each quantity, in standard deviations of the surrogate's training data.
    random_state : int or RandomState, optional
        Seed of the search and of the simulations.
    **simulation
        The `width`, `thickness` and `n_steps` of the training data, if they were not the defaults.

    Returns
    -------
    SurfaceDesign

    Warns
    -----
    UserWarning
        If no rule was found within the tolerance. The nearest is returned, with `reached` False.
    """
    columns = _aim_columns(surrogate)
    check_scalar(tolerance, "tolerance", Real, min_val=0, include_boundaries="neither")
    target, scale = np.array([rate, roughness], dtype=float), surrogate.scale_[columns]
    if not np.isfinite([*target, tolerance]).all():
        raise ValueError("The rate, the roughness and the tolerance must be finite numbers.")
    random = check_random_state(random_state)
    generator = np.random.default_rng(random.randint(2**31 - 1))
    names = getattr(surrogate, "feature_names_in_", None)

    def predicted(rules: Array) -> Array:
        named = rules if names is None else pd.DataFrame(rules, columns=names)
        return surrogate.predict(named)[:, columns]

    def simulated(rules: Array, n_repeats: int) -> Array:
        physics = simulate(rules, n_repeats=n_repeats, random_state=random, **simulation)
        return physics[AIMS].to_numpy()

    def miss(physics: Array) -> Array:
        return np.linalg.norm((physics - target) / scale, axis=1)

    def simulated_miss(n_repeats: int, rules: Array) -> Array:
        return miss(simulated(rules, n_repeats))

    # The goals lie well inside the tolerance, to leave room for the simulator's noise.
    rules: Array = generator.random((POPULATION, N_ENTRIES))
    rules = _evolve(lambda rules: miss(predicted(rules)), rules, tolerance / 2, generator)
    # Random rules seldom etch or grow fast, so the surrogate knows little of those that do.
    rules[POPULATION // 2 :] = one_parameter_rules(np.linspace(0, 1, POPULATION // 2))
    for n_repeats in SEARCH_REPEATS:
        rules = _evolve(partial(simulated_miss, n_repeats), rules, tolerance / 2, generator)
        misses = simulated_miss(CONFIRMATION_REPEATS, rules[:FINALISTS])
        # A near miss may be due to noise, so search again with more repeats.
        if not tolerance / 2 < misses.min() < 2 * tolerance:
            break
    best = check_rules(rules[misses.argmin()])

    confirmed = simulated(best, CONFIRMATION_REPEATS)[0]
    reached = bool(np.all(np.abs(confirmed - target) <= tolerance * scale))
    if not reached:
        warnings.warn(
            f"A rate of {rate:g} with a roughness of {roughness:g} is out of reach: the nearest "
            f"rule found gives {confirmed[0]:.3g} and {confirmed[1]:.3g}.",
            stacklevel=2,
        )
    return SurfaceDesign(
        rule=best[0],
        target=pd.Series(target, AIMS),
        predicted=pd.Series(predicted(best)[0], AIMS),
        simulated=pd.Series(confirmed, AIMS),
        reached=reached,
    )


def _aim_columns(surrogate: SurfaceSurrogate) -> list[int]:
    check_is_fitted(surrogate, "estimators_")
    names = surrogate.quantities_ or QUANTITIES[: len(surrogate.estimators_)]
    if not set(AIMS) <= set(names):
        raise ValueError("The surrogate must have been fitted on both 'rate' and 'roughness'.")
    return [names.index(aim) for aim in AIMS]


def _evolve(
    miss: Callable[[Array], Array], rules: Array, goal: float, generator: np.random.Generator
) -> Array:
    """Improve the rules until a tenth of them miss by less than `goal`. The best come first."""
    if np.quantile(misses := miss(rules), 0.1) < goal:
        return rules[misses.argsort()]
    result = differential_evolution(
        lambda columns: miss(columns.T.clip(0, 1)),
        # Extreme surfaces need entries of exactly 0 or 1: wider bounds, clipped, make those common.
        [(-0.25, 1.25)] * N_ENTRIES,
        init=rules,
        maxiter=GENERATIONS,
        tol=0,
        callback=lambda intermediate_result: (
            np.quantile(intermediate_result.population_energies, 0.1) < goal
        ),
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=generator,
    )
    return result.population[result.population_energies.argsort()].clip(0, 1)
