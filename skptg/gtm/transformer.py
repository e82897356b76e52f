"""GTM-LDLV as a scikit-learn transformer."""

from collections.abc import Iterator
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp, softmax
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from skptg._support.parallel import seeded_runs
from skptg._support.types import Array, Seed

from .chain import SOFT_RATE, Chain, run_chain, split_rhat, sweep_work, trace_frame
from .interpolation import check_points, through_prototypes
from .kernels import Prior
from .layouts import Layout, resolve_layout
from .settling import settle
from .smoothness import Smoothness
from .starts import from_prior, on_components

# β's prior ends as a floor of about 3% of the data's spread on the noise.
_WEAK_RATE = 5e-4
_BATCH = 2048
_MAX_SETTLING_STEPS = 400


class GTMLDLVTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    r"""Map rows to a layout of nodes by a Bayesian generative topographic mapping.

    A row is one of the nodes' prototypes :math:`y_k = g(u_k)\,h(u_k)` plus noise of precision
    :math:`\beta`. The positive amplitude :math:`g` and the vector :math:`h` are Gaussian processes,
    and the length scale :math:`\exp r(u)` of :math:`h` varies over the map (Kusaba et al. 2021,
    equations 1–4). The map first settles by annealing, and MCMC then samples the posterior.

    Parameters
    ----------
    layout : str, Layout or array-like of shape (n_nodes, n_dimensions), default="square"
        "line", "square", "rectangle", "hexagonal", "cuboid", "cylinder", "cone" or "spiral",
        sized from the number of rows; a grid's size, such as (5, 18); a
        :class:`~skptg.Layout`; or your own points.
    standardize : bool, default=True
        Whether each column gets unit variance. If False, the columns are centred and all are
        divided by one number. Constant columns are left out of the model either way.
    projection : {"mean", "mode"}, default="mean"
        Whether `transform` gives the posterior mean, or the most probable node.
    n_sweeps : int or "auto", default="auto"
        Sweeps of each chain, of which the first half is burn-in. "auto" takes about a second's
        worth, but no fewer than 200 and no more than 2,000, judging by the size of the data.
        Settling takes 0.6 times as many steps, up to 400.
    n_chains : int, default=1
        Independent chains. The one of highest likelihood is kept: the layout's symmetries make
        an average over chains meaningless.
    init : {"pca", "prior"}, default="pca"
        Whether maps start on the principal components, or from a draw of the prior.
    beta_rate : "auto" or float, default="auto"
        The rate of the Gamma(1, rate) prior on β. "auto" is proportional to the size of the data:
        strong at first, so that the map can organise, and weak before the chain starts.
    n_jobs : int, optional
        Chains to run at once, through joblib. It does not change the result.
    verbose : bool, default=False
        Whether to show a progress bar on standard error.
    random_state : int or RandomState, optional
        Seeds the chains.

    Attributes
    ----------
    nodes_ : ndarray of shape (n_nodes, n_dimensions)
        The latent points.
    prototypes_ : ndarray of shape (n_nodes, n_features)
        Their posterior mean images, in the input's units.
    beta_ : float
        The posterior mean precision of the noise, on the unit scale.
    g_, length_scale_ : ndarray of shape (n_nodes,)
        The amplitude, and the length scale in the units of `nodes_`.
    trace_ : DataFrame
        β and the mean log-likelihood per row, on the unit scale, for every chain and sweep.
    rhat_ : dict
        Split R̂ of "beta" and "log_likelihood" after burn-in, over all chains. Values above 1.1
        mean that a chain was still drifting, or that the chains found different maps.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> gtm = GTMLDLVTransformer(random_state=0).fit(X)
    >>> gtm.transform(X).shape, gtm.inverse_transform([[0, 0]]).shape
    ((150, 2), (1, 4))
    """

    def __init__(
        self,
        layout: str | Layout | ArrayLike = "square",
        *,
        standardize: bool = True,
        projection: str = "mean",
        n_sweeps: int | str = "auto",
        n_chains: int = 1,
        init: str = "pca",
        beta_rate: str | float = "auto",
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.layout = layout
        self.standardize = standardize
        self.projection = projection
        self.n_sweeps = n_sweeps
        self.n_chains = n_chains
        self.init = init
        self.beta_rate = beta_rate
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Sample the posterior.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers, in any units.
        y : ignored

        Returns
        -------
        self
        """
        self._check_parameters()
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        self._varies = np.ptp(rows, axis=0) > 0
        if not self._varies.any():
            raise ValueError("Every column of X is constant, so there is nothing to map.")
        scaler = StandardScaler().fit(rows)
        self._centre, self._scale = scaler.mean_, scaler.scale_[self._varies]
        if not self.standardize:
            self._scale[:] = np.sqrt(scaler.var_[self._varies].mean())
        scaled = self._scaled(rows)
        layout = resolve_layout(self.layout, min(int(4.5 * np.sqrt(len(rows))), 200))

        run = partial(self._run, scaled, Prior.on(layout.nodes / layout.unit))
        chains = seeded_runs(run, self.n_chains, self.n_jobs, self.random_state)
        best = max(chains, key=lambda chain: chain.log_likelihood)

        self._unit, self._prototypes = layout.unit, best.prototypes
        self._traces = np.array([chain.trace for chain in chains])
        self.nodes_, self.prototypes_ = layout.nodes.copy(), self._unscaled(best.prototypes)
        self.g_, r, self.beta_ = best.smoothness
        self.length_scale_ = np.exp(r) * layout.unit
        kept = self._traces[:, self._traces.shape[1] // 2 :]
        self.rhat_ = {"beta": split_rhat(kept[..., 0]), "log_likelihood": split_rhat(kept[..., 1])}
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return each row's latent point, as an array of shape (n_samples, n_dimensions)."""
        self._check_parameters()
        if self.projection == "mode":
            return np.vstack([self.nodes_[logs.argmax(axis=1)] for logs in self._log_weights(X)])
        return np.vstack([softmax(logs, axis=1) @ self.nodes_ for logs in self._log_weights(X)])

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Return the image of each latent point, in the input's units."""
        check_is_fitted(self)
        points = check_points(X, self.nodes_.shape[1]) / self._unit
        smoothness = Smoothness(self.g_, np.log(self.length_scale_ / self._unit), self.beta_)
        images = through_prototypes(self._prototypes, smoothness, self.nodes_ / self._unit, points)
        return self._unscaled(images)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each node's responsibility for each row, in shape (n_samples, n_nodes)."""
        return np.vstack([softmax(logs, axis=1) for logs in self._log_weights(X)])

    def score_samples(self, X: ArrayLike) -> Array:
        """Return each row's log-density, in the input's units, over the columns that vary."""
        mixture = np.concatenate([logsumexp(logs, axis=1) for logs in self._log_weights(X)])
        widths = np.sqrt(2 * np.pi / self.beta_) * self._scale
        return mixture - np.log(widths).sum() - np.log(len(self.nodes_))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return the mean log-likelihood per row."""
        return float(self.score_samples(X).mean())

    @property
    def trace_(self) -> pd.DataFrame:  # noqa: D102
        check_is_fitted(self)
        return trace_frame(self._traces)

    @property
    def _n_features_out(self) -> int:
        return self.nodes_.shape[1]

    def _scaled(self, rows: Array) -> Array:
        """Return the columns that vary, on the unit scale that the priors assume."""
        return np.ascontiguousarray((rows - self._centre)[:, self._varies] / self._scale)

    def _unscaled(self, scaled: Array) -> Array:
        rows = np.tile(self._centre, (len(scaled), 1))
        rows[:, self._varies] += scaled * self._scale
        return rows

    def _log_weights(self, X: Any) -> Iterator[Array]:
        """Yield −β‖x − y‖²/2 for a batch of rows at a time."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        Y = self._prototypes
        for batch in gen_batches(len(rows), _BATCH):
            x = self._scaled(rows[batch])
            if (far := np.abs(x).max(axis=1) > 1e7).any():  # rounding would choose their nodes
                raise ValueError(
                    f"Row {batch.start + far.argmax()} lies over 1e7 standard deviations from the "
                    "training data. Check its units."
                )
            halved = ((x**2).sum(axis=1, keepdims=True) + (Y**2).sum(axis=1)) / 2
            yield self.beta_ * (x @ Y.T - halved)

    def _run(self, X: Array, prior: Prior, rng: np.random.Generator) -> Chain:
        """Start one chain, let it settle, and sample."""
        N, D = X.shape
        affordable = np.clip(7e9 / sweep_work(N, D, len(prior.nodes)), 200, 2000)
        n_sweeps = int(affordable if self.n_sweeps == "auto" else self.n_sweeps)
        rates = self._beta_rates(N, D, min(int(0.6 * n_sweeps) + 1, _MAX_SETTLING_STEPS))
        is_pca = self.init == "pca"
        start = on_components(X, prior) if is_pca else from_prior(prior, D, rng)
        start = settle(X, prior, start, rates, self.verbose, rng)
        return run_chain(X, prior, start, rates[-1], n_sweeps, self.verbose, rng)

    def _beta_rates(self, n_rows: int, n_features: int, n_steps: int) -> Array:
        """Return the rate of β's prior in each step of settling. The chain keeps the last."""
        if self.beta_rate != "auto":
            return np.full(n_steps, float(self.beta_rate))
        # With few features, the paper's rate would put all of their spread down to noise.
        strong = SOFT_RATE * min(1, n_features / 20)
        weakened = np.minimum(10 * np.linspace(0, 1, n_steps), 1)
        return n_rows * n_features * strong * (_WEAK_RATE / strong) ** weakened

    def _check_parameters(self) -> None:
        if self.n_sweeps != "auto":
            check_scalar(self.n_sweeps, "n_sweeps", Integral, min_val=2)
        check_scalar(self.n_chains, "n_chains", Integral, min_val=1)
        if self.beta_rate != "auto" and not (
            isinstance(self.beta_rate, Real) and 0 < float(self.beta_rate) < np.inf
        ):
            raise ValueError(f"beta_rate must be 'auto' or above 0, not {self.beta_rate!r}.")
        for name, choices in [("projection", ("mean", "mode")), ("init", ("pca", "prior"))]:
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")
