"""Compositions to descriptors, for scikit-learn and for matminer."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from matminer.featurizers.base import BaseFeaturizer
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, TransformerTags

from skptg._support.types import Array
from skptg.chemistry.compositions import Batch, Compositions, OnError, check_on_error, read_batch
from skptg.chemistry.formula import Amounts, check_amounts
from skptg.tables.sources import as_table, fit_table, is_learned, is_table_file, needs_targets
from skptg.tables.table import PeriodicTable

from .blocks import PRESETS, Block, Descriptor, descriptor_of, make_blocks

_CITATION = """@article{kusaba2021periodic,
  author = {Kusaba and others},
  title = {Recreation of the periodic table with an unsupervised machine learning algorithm},
  journal = {Scientific Reports}, year = {2021},
  doi = {10.1038/s41598-021-81850-z}
}"""


class _Built(NamedTuple):
    """A featurizer's blocks, and the parameters that they were made from."""

    blocks: list[Block]
    names: list[str]
    table: Any
    elements: pd.DataFrame | None
    #: Each frame among the parameters, and a copy by which to tell an edit. `fit` keeps none,
    #: since what it has read must stay as the next step of a pipeline saw it.
    frames: list[tuple[pd.DataFrame, pd.DataFrame]]


class PeriodicTableFeaturizer(BaseFeaturizer):
    r"""Describe compositions by the places of their elements in a periodic table.

    The default is the descriptor of Kusaba et al., :math:`\phi(S) = \sum_n w_n u_n`, where
    :math:`w_n` is an element's atomic fraction and :math:`u_n` its coordinates.
    ``from_preset("full")`` is the one to use for accuracy.

    This is both a scikit-learn transformer and a matminer featurizer. It takes formulas, dicts of
    amounts, and pymatgen Compositions and Structures. It needs `fit` only to learn a table.

    Parameters
    ----------
    table : str, PeriodicTable, DataFrame or estimator, default="cone"
        The name of a built-in table, a table or its .json file, coordinates indexed by symbol, or
        an estimator that `fit` clones and fits. One that requires y gets the compositions and y.
        Any other, such as a `PeriodicTableGenerator` or PCA, gets the standardised properties.
    elements : DataFrame, optional
        Element properties, indexed by symbol. By default, the shipped ones for H–Lr.
    on_error : {"raise", "nan"}, default="raise"
        Whether bad rows raise one ValueError, or give NaN with one warning that counts them.
    blocks : sequence of str, default=("mean",)
        The groups of columns, from ``skptg.descriptors.blocks.BLOCK_NAMES``.
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the numbers in a composition count atoms or are shares by weight.

    Attributes
    ----------
    table_ : PeriodicTable
        The table in use after `fit`. A new `table` or `elements` discards it.

    Examples
    --------
    >>> featurizer = PeriodicTableFeaturizer(table="standard")
    >>> featurizer.fit_transform(["NaCl", "Mg(OH)2"])
    array([[9. , 3. ],
           [7.2, 1.8]])
    >>> featurizer.feature_labels()
    ['standard mean group', 'standard mean period']
    """

    _built: _Built | None = None

    def __init__(
        self,
        table: Any = "cone",
        elements: pd.DataFrame | None = None,
        on_error: OnError = "raise",
        *,
        blocks: Sequence[str] = ("mean",),
        amounts: Amounts = "atoms",
    ) -> None:
        self.table = table
        self.elements = elements
        self.on_error = on_error
        self.blocks = blocks
        self.amounts = amounts

    @classmethod
    def from_preset(cls, preset: str, **params: Any) -> Self:
        """Return a featurizer with a named set of blocks.

        Parameters
        ----------
        preset : {"paper", "full", "pretrained"}
            "paper" is the mean position alone. "full" has hundreds of columns, for accuracy.
            "pretrained" adds ten properties as estimated by networks trained on open DFT data.
        **params
            Any other parameters of the featurizer.
        """
        if preset not in PRESETS:
            raise ValueError(f"Unknown preset {preset!r}. Choose from {', '.join(PRESETS)}.")
        return cls(blocks=PRESETS[preset]).set_params(**params)

    def fit(self, X: Compositions, y: Any = None) -> Self:
        """Load or learn the table. Only a supervised table reads the compositions `X` and `y`."""
        check_on_error(self.on_error)
        check_amounts(self.amounts)
        self._discard_table()
        self.table_ = fit_table(
            self._table_source(), self.elements, X, y, amounts=self.amounts, on_error=self.on_error
        )
        self._built = self._build()
        return self

    def transform(self, X: Compositions) -> Array:
        """Return the descriptors of a list, array, Series or one-column frame of compositions.

        Returns
        -------
        ndarray of shape (n_compositions, n_features)
        """
        descriptor = self._descriptor()
        batch = read_batch(X, amounts=self.amounts, allowed=descriptor.elements)
        batch.report(self.on_error)
        return _featurize_batch(descriptor, batch)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the columns' labels, which do not depend on `input_features`."""
        return np.array(self.feature_labels(), dtype=object)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, and discard whatever was made from the old ones."""
        if any(name.partition("__")[0] in ("table", "elements") for name in params):
            self._discard_table()
        return super().set_params(**params)

    def featurize(self, composition: Any) -> list[float]:
        """Return the descriptors of one composition."""
        return self.featurize_wrapper((composition,))

    def featurize_wrapper(
        self, x: Sequence[Any], return_errors: bool = False, ignore_errors: bool = False
    ) -> list[Any]:
        """Return the descriptors of the one composition in `x`, as MultipleFeaturizer asks."""
        if len(x) != 1:
            raise ValueError(f"Expected one column of compositions, not {len(x)}.")
        return self.featurize_many([x[0]], ignore_errors, return_errors)[0]

    def featurize_many(
        self,
        entries: Compositions,
        ignore_errors: bool = False,
        return_errors: bool = False,
        pbar: Any = True,
    ) -> list[list[Any]]:
        """Return a list of descriptors for each composition, computed as one batch.

        Parameters
        ----------
        entries : list, array, Series or one-column DataFrame
            The compositions.
        ignore_errors : bool, default=False
            Act as ``on_error="nan"`` does.
        return_errors : bool, default=False
            With `ignore_errors`, end each row with its error or NaN, in place of the warning.
        pbar : bool
            Unused: a batch is one step.
        """
        values, errors = self._values_and_errors(entries, ignore_errors, return_errors)
        if errors is None:
            return values.tolist()
        return [[*row, error] for row, error in zip(values.tolist(), errors, strict=True)]

    def featurize_dataframe(
        self,
        df: pd.DataFrame,
        col_id: Any,
        ignore_errors: bool = False,
        return_errors: bool = False,
        inplace: bool = False,
        multiindex: bool = False,
        pbar: Any = True,
    ) -> pd.DataFrame | None:
        """Add the descriptors of column `col_id` to a frame, with matminer's options."""
        # On no rows, matminer checks the options and names the columns. It would be slow on all
        # of them, since it passes each value through a list, and it would lose the index labels.
        options = {"ignore_errors": ignore_errors, "return_errors": return_errors}
        no_rows = df.iloc[:0].copy()
        empty = super().featurize_dataframe(no_rows, col_id, multiindex=multiindex, **options)
        old_labels, new_labels = empty.columns[: df.shape[1]], empty.columns[df.shape[1] :]
        values, errors = self._values_and_errors(df[col_id], **options)
        added = pd.DataFrame(values, df.index, copy=False)
        if errors is not None:
            added["errors"] = errors
        if not inplace:
            joined = pd.concat([df, added], axis=1)
            joined.columns = empty.columns  # set_axis would copy every value again
            return joined
        df.columns = old_labels
        # pandas can only add columns in place one by one, and would warn of that for each.
        with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
            df[list(new_labels)] = added
        return None

    def precheck(self, composition: Any) -> bool:
        """Return whether a composition can be featurized."""
        allowed = self._descriptor().elements
        return not read_batch([composition], amounts=self.amounts, allowed=allowed).errors

    def feature_labels(self) -> list[str]:
        """Return the columns' labels."""
        return [label for block in self.get_blocks() for label in block.labels]

    def get_blocks(self) -> list[Block]:
        """Return the blocks, which hold every element value that the columns need."""
        return list(self._descriptor().blocks)

    def citations(self) -> list[str]:
        """Return the paper behind the descriptor, in BibTeX."""
        return [_CITATION]

    def implementors(self) -> list[str]:
        """Return who wrote this featurizer."""
        return ["The skptg developers"]

    @property
    def n_jobs(self) -> int:
        """One, whatever `set_n_jobs` was given: a batch is done before a pool could start."""
        return 1

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        tags.requires_fit = is_learned(self.table)
        tags.target_tags.required = needs_targets(self.table)
        tags.input_tags.string = tags.input_tags.dict = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags

    def _discard_table(self) -> None:
        if hasattr(self, "table_"):
            del self.table_
        self._built = None

    def _table_source(self) -> Any:
        if isinstance(name := self.table, str) and name in PRESETS:
            raise ValueError(f"{name!r} is a preset, and not a table: use from_preset({name!r}).")
        return self.table

    def _descriptor(self) -> Descriptor:
        """Return the descriptor of the parameters as they are now, however they were changed."""
        built = self._built
        if built and (built.table is not self.table or built.elements is not self.elements):
            self._discard_table()
            built = None
        if (
            built is None
            or built.names != list(self.blocks)
            or not all(frame.equals(copy) for frame, copy in built.frames)
        ):
            built = self._built = self._build()
        return descriptor_of(*built.blocks)

    def _build(self) -> _Built:
        source, is_fitted = self._table_source(), hasattr(self, "table_")
        table: PeriodicTable | str
        if isinstance(source, str) and not is_table_file(source):
            table = source
        elif is_fitted:
            table = self.table_
        elif is_learned(source):
            raise NotFittedError(
                f"This featurizer learns its table with {type(source).__name__}, so call fit "
                "first. To reuse a generator that is already fitted, pass its table_."
            )
        else:
            table = as_table(source)
        blocks = make_blocks(self.blocks, table, self.elements)
        frames = [one for one in (source, self.elements) if isinstance(one, pd.DataFrame)]
        copies = [] if is_fitted else [(frame, frame.copy()) for frame in frames]
        return _Built(blocks, list(self.blocks), source, self.elements, copies)

    def _values_and_errors(
        self, entries: Compositions, ignore_errors: bool, return_errors: bool
    ) -> tuple[Array, list[Any] | None]:
        if return_errors and not ignore_errors:
            raise ValueError("Set ignore_errors=True to use return_errors.")
        descriptor = self._descriptor()
        batch = read_batch(entries, amounts=self.amounts, allowed=descriptor.elements)
        if not return_errors:
            batch.report("nan" if ignore_errors else self.on_error)
            return _featurize_batch(descriptor, batch), None
        rows = range(len(batch))
        errors = [batch.explain(row) if row in batch.errors else np.nan for row in rows]
        return _featurize_batch(descriptor, batch), errors


def _featurize_batch(descriptor: Descriptor, batch: Batch) -> Array:
    """Return the descriptors of a batch, with NaN in its bad rows."""
    if not batch.errors:
        return descriptor(batch.fractions)
    rows = batch.good_rows()
    good = descriptor(batch.fractions[rows])
    values = np.full((len(batch), good.shape[1]), np.nan)
    values[rows] = good
    return values
