"""The periodic table generator of Kusaba et al. (2021)."""

from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, check_scalar

from skptg._support.parallel import seeded_runs
from skptg._support.types import Array, Seed
from skptg.datasets.properties import check_element_frame, standardized
from skptg.gtm.annealing import anneal
from skptg.gtm.chain import SOFT_RATE, Chain, run_chain, trace_frame
from skptg.gtm.evidence import fit_smoothness
from skptg.gtm.interpolation import carry_prototypes, carry_smoothness
from skptg.gtm.kernels import Prior
from skptg.gtm.layouts import Layout, resolve_layout, spread_out
from skptg.gtm.matching import Matching, match_rows
from skptg.gtm.starts import from_prior

from .table import PeriodicTable

# The paper's steps cost the cube of the number of nodes, so on a larger layout they use only some.
_MAX_COARSE_NODES, _MAX_FINE_NODES = 128, 512
_PRESETS: dict[str, dict[str, int]] = {
    "default": {},
    "paper": {"n_sweeps": 10_000, "n_rounds": 10, "n_swaps": 0, "n_restarts": 1},
}


class PeriodicTableGenerator(BaseEstimator):
    """Learn a periodic table, an element to a node, from the elements' properties.

    The paper's three steps sample GTM-LDLV on the layout's coarse nodes, interpolate it to the
    fine nodes, and match elements to nodes. By default, annealed swaps then improve the matching,
    and the best of several restarts is kept.

    Parameters
    ----------
    layout : str, Layout or array-like of shape (n_nodes, n_dimensions), default="square"
        "line", "square", "rectangle", "hexagonal", "cuboid", "cylinder", "cone" or "spiral",
        sized for the elements given; a grid's size, such as (5, 18); a
        :class:`~skptg.Layout`; or your own points.
    n_sweeps : int, default=2000
        Sweeps of the sampler in step 1. The first half is burn-in.
    n_rounds : int, default=2
        Rounds of matching in step 3.
    n_swaps : int, default=35_000
        Swaps proposed per element after step 3. With 0, the table is that of the paper.
    n_restarts : int, default=4
        Independent runs, of which the best is kept.
    n_jobs : int, optional
        Restarts to run at once, through joblib. It does not change the result.
    verbose : bool, default=False
        Whether to show progress on standard error.
    random_state : int or RandomState, optional
        Seeds the runs.

    Attributes
    ----------
    table_ : PeriodicTable
        The best table.
    costs_ : ndarray of shape (n_restarts,)
        Each restart's cost, lowest being best: the mean squared error of predicting each element's
        standardised properties from the others, plus a penalty on unlike neighbours. Without swaps,
        the mean squared distance per value from an element to its prototype.
    beta_ : float
        The mean noise precision in step 1 of the best restart.
    trace_ : DataFrame
        β and the log-likelihood in every sweep of step 1, with a chain per restart.

    Examples
    --------
    >>> from skptg.datasets import load_elements
    >>> elements = load_elements(subset="paper").frame
    >>> generator = PeriodicTableGenerator.from_preset("paper", layout="cone", random_state=0)
    >>> generator.fit(elements).table_
    <PeriodicTable 'learned cone': 54 elements in 3-D>
    """

    def __init__(
        self,
        layout: str | Layout | ArrayLike = "square",
        *,
        n_sweeps: int = 2000,
        n_rounds: int = 2,
        n_swaps: int = 35_000,
        n_restarts: int = 4,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.layout = layout
        self.n_sweeps = n_sweeps
        self.n_rounds = n_rounds
        self.n_swaps = n_swaps
        self.n_restarts = n_restarts
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @classmethod
    def from_preset(cls, preset: str, **parameters: Any) -> Self:
        """Return a generator with the settings of "paper" or "default", and any of your own."""
        if preset not in _PRESETS:
            raise ValueError(f"Unknown preset {preset!r}. Choose from {', '.join(_PRESETS)}.")
        return cls(**{**_PRESETS[preset], **parameters})

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        """Learn the table.

        Parameters
        ----------
        X : DataFrame
            A row per element, indexed by symbol, and a column per property, in any units.
        y : ignored

        Returns
        -------
        self
        """
        for name, least in [("n_sweeps", 2), ("n_rounds", 1), ("n_swaps", 0), ("n_restarts", 1)]:
            check_scalar(getattr(self, name), name, Integral, min_val=least)
        properties = check_element_frame(X)
        layout = layout_for_elements(self.layout, len(properties))
        scaled = np.ascontiguousarray(standardized(properties))
        if not scaled.size:
            raise ValueError("No property differs between the elements, so none can place them.")

        run = partial(_learn, scaled, layout, self.n_sweeps, self.n_rounds, self.n_swaps)
        progress = "Learning tables" if self.verbose else None
        runs = seeded_runs(run, self.n_restarts, self.n_jobs, self.random_state, progress)
        self.costs_ = np.array([matching.cost for _, matching in runs])
        chain, (node_index, smoothness, _) = runs[self.costs_.argmin()]
        if self.n_swaps or len(layout) > _MAX_FINE_NODES:  # step 3's is out of date, or lacks nodes
            smoothness = fit_smoothness(layout.nodes / layout.unit, node_index, scaled)
        self.beta_ = chain.smoothness.beta
        self._traces = np.array([chain.trace for chain, _ in runs])
        self.table_ = PeriodicTable.from_nodes(
            layout, node_index, properties, name=f"learned {layout.kind}", smoothness=smoothness
        )
        return self

    @property
    def trace_(self) -> pd.DataFrame:  # noqa: D102
        check_is_fitted(self)
        return trace_frame(self._traces)


def layout_for_elements(layout: str | Layout | ArrayLike, n_elements: int) -> Layout:
    """Resolve a generator's `layout` argument, and check that every element can have a node."""
    resolved = resolve_layout(layout, n_elements)
    if len(resolved) < n_elements:
        raise ValueError(
            f"The layout has fewer nodes ({len(resolved)}) than there are elements ({n_elements})."
        )
    return resolved


def _learn(
    X: Array, layout: Layout, n_sweeps: int, n_rounds: int, n_swaps: int, rng: Generator
) -> tuple[Chain, Matching]:
    nodes, coarse = layout.nodes / layout.unit, layout.coarse_nodes / layout.unit
    coarse = coarse[spread_out(coarse, _MAX_COARSE_NODES)]
    prior = Prior.on(coarse)
    start = from_prior(prior, X.shape[1], rng)
    chain = run_chain(X, prior, start, SOFT_RATE * X.size, n_sweeps, False, rng)

    in_use = spread_out(nodes, _MAX_FINE_NODES)
    fine = nodes[in_use]
    prototypes = carry_prototypes(chain.prototypes, chain.smoothness, coarse, fine)
    smoothness = carry_smoothness(chain.smoothness, coarse, fine)
    among_them, smoothness, cost = match_rows(X, fine, prototypes, smoothness, n_rounds)
    node_index = in_use[among_them]
    if n_swaps:
        node_index, cost = anneal(X, nodes, node_index, n_swaps, rng)
    return chain, Matching(node_index, smoothness, cost)
