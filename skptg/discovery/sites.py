"""Attributes of a compound, from the element on each of its sites."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from string import ascii_uppercase
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.types import Array
from skptg.chemistry.oxidation.states import net_charge, site_charges
from skptg.datasets import load_elements
from skptg.datasets.properties import check_element_frame
from skptg.tables import PeriodicTable, as_table

from .compounds import complete_attributes, fill_gaps, join_attributes
from .functions import Function, evaluate
from .ions import ION_UNITS, ion_properties
from .stoichiometry import read_stoichiometry
from .symbols import as_frame, element_indices, read_symbols

MAX_SITES = 6
#: One of each kind of property, since the others mostly repeat them.
PROPERTIES = (
    *("mendeleev_number", "electron_negativity", "first_ion_en", "second_ion_en"),
    *("electron_affinity", "covalent_radius_cordero", "zunger_radius_s", "molar_volume"),
    *("dipole_polarizability", "melting_point", "boiling_point", "cohesive_energy"),
    *("miedema_phi", "miedema_nws", "num_valance", "num_unfilled", "num_d_valence"),
)
PAIRS = (("boiling_point", "melting_point"), ("second_ion_en", "first_ion_en"))

Column = tuple[str, ArrayLike]


class SiteFeaturizer(TransformerMixin, BaseEstimator):
    """Turn a column of element symbols per site (A, B, X…) into attributes of the compound.

    The columns are, in order: each site's properties, table coordinates and ion; differences and
    ratios between sites, then between properties; `functions`; and `attributes`. Names end in
    their unit, as in "B.ion_radius (Å)" and "A.melting_point - B.melting_point (K)". A ratio is
    made only if its denominator is positive for every element, so none is infinite.

    Parameters
    ----------
    properties : sequence of str, default=None
        The columns of `elements` to use. None means 17 of the shipped ones, or all of your own.
    elements : pandas.DataFrame, default=None
        Properties indexed by symbol, whose gaps :class:`~skptg.PeriodicImputer` fills. None means
        :func:`~skptg.datasets.load_elements`.
    table : str, PeriodicTable, pandas.DataFrame or None, default="standard"
        The periodic table whose coordinates are added.
    amounts : str, sequence of float or None, default=None
        The stoichiometry: a pattern such as "AB2X4", or the atoms on each site, such as (1, 2, 4).
        It gives each site the likeliest mean oxidation state that balances the compound ("charge"),
        its six-fold "ion_radius", its "bond_length" to the anion and its "ionic_potential", and
        the compound its "net_charge". Symbols cannot tell a stoichiometry, so None omits these.
    pairs : sequence of (str, str), default=None
        Properties to compare within each site: by ratio and, if their units agree, by difference.
        None means boiling against melting point, and second against first ionisation energy.
    functions : mapping of str to str or callable, default=None
        More attributes by name. Text such as "A.ion_radius / B.ion_radius" may hold numbers, the
        sites' properties, ``+ - * / **``, and abs, sqrt, exp, log, log10, min and max (of two). A
        callable gets a DataFrame of properties for each site, by name, and must treat each row on
        its own.
    attributes : pandas.DataFrame or sequence of them, default=None
        Attributes of simpler compounds: columns of symbols named after the sites that they depend
        on, and columns of numbers. Gaps are imputed along the site with the most elements.

    Attributes
    ----------
    sites_ : list of str
        The names of the input's columns, or A, B, C and so on.
    amounts_ : ndarray of shape (n_sites,) or None
        The atoms on each site.
    elements_ : pandas.DataFrame
        The properties and coordinates of the elements that can be used.
    n_features_in_ : int
        The number of sites.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had them.

    Examples
    --------
    >>> X = pd.DataFrame({"A": ["La", "Sr", "K"], "B": ["Ti", "Ti", "Mg"], "X": ["O", "O", "F"]})
    >>> featurizer = SiteFeaturizer(amounts=(1, 1, 3)).set_output(transform="pandas")
    >>> featurizer.fit_transform(X)[["B.charge", "B.ion_radius (Å)"]]
       B.charge  B.ion_radius (Å)
    0       3.0             0.670
    1       4.0             0.605
    2       2.0             0.720
    """

    def __init__(
        self,
        properties: Sequence[str] | None = None,
        *,
        elements: pd.DataFrame | None = None,
        table: str | PeriodicTable | pd.DataFrame | None = "standard",
        amounts: Sequence[float] | str | None = None,
        pairs: Sequence[tuple[str, str]] | None = None,
        functions: Mapping[str, Function] | None = None,
        attributes: pd.DataFrame | Sequence[pd.DataFrame] | None = None,
    ) -> None:
        self.properties = properties
        self.elements = elements
        self.table = table
        self.amounts = amounts
        self.pairs = pairs
        self.functions = functions
        self.attributes = attributes

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Settle the columns, and fill the gaps in the properties.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_sites)
            Element symbols, on one to six sites.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        shipped = load_elements()
        self.elements_ = self._element_data(shipped.frame)
        rows = self._read(X, reset=True)
        self.amounts_ = read_stoichiometry(self.amounts, self.sites_)
        self.units_ = dict.fromkeys(self.elements_, "1")
        if self.elements is None:
            self.units_ = {name: shipped.units.get(name, "1") for name in self.elements_}
        self.positive_ = [name for name, column in self.elements_.items() if (column > 0).all()]
        if self.amounts_ is not None:
            self.units_ |= ION_UNITS
            self.positive_ += ["ion_radius", "bond_length"]
        usual = [pair for pair in PAIRS if set(pair) <= set(self.units_)]
        self.pairs_ = usual if self.pairs is None else list(self.pairs)
        _check_known([name for pair in self.pairs_ for name in pair], list(self.units_))
        given = [self.attributes] if hasattr(self.attributes, "columns") else self.attributes
        self.attributes_ = [
            complete_attributes(as_frame(frame), self.sites_, self.elements_.index)
            for frame in given or ()
        ]
        names = pd.Index([name for name, _ in self._columns(rows.iloc[:1])])
        if names.has_duplicates:
            raise ValueError(f"Two attributes are named {names[names.duplicated()][0]!r}.")
        self.labels_ = names.tolist()
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return the attributes, of shape (n_samples, n_attributes)."""
        check_is_fitted(self, "labels_")
        rows = self._read(X, reset=False)
        values = np.empty((len(rows), len(self.labels_)), order="F")
        for position, (_, column) in enumerate(self._columns(rows)):
            values[:, position] = column
        if not np.isfinite(values).all():
            row, position = np.argwhere(~np.isfinite(values))[0]
            raise ValueError(
                f"Row {rows.index[row]} ({', '.join(rows.iloc[row])}): {self.labels_[position]!r} "
                f"is {values[row, position]}. Does it divide by zero?"
            )
        return values

    def oxidation_states(self, X: ArrayLike) -> Array:
        """Return only each site's "charge", of shape (n_samples, n_sites)."""
        check_is_fitted(self, "labels_")
        if self.amounts_ is None:
            raise ValueError("Without amounts, such as 'AB2X4', there are no charges.")
        elements = element_indices(self._read(X, reset=False))
        return site_charges(elements, self.amounts_)

    def net_charge(self, X: ArrayLike) -> Array:
        """Return only the "net_charge" of each row: zero where known oxidation states balance."""
        return net_charge(self.oxidation_states(X), np.asarray(self.amounts_))

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """Return the attributes' names. `input_features`, if given, must be the sites."""
        check_is_fitted(self, "labels_")
        if input_features is not None:
            expected = getattr(self, "feature_names_in_", input_features[: self.n_features_in_])
            if len(expected) != self.n_features_in_ or list(expected) != list(input_features):
                raise ValueError(f"input_features is not equal to the sites, {self.sites_}.")
        return np.array(self.labels_, dtype=object)

    def _element_data(self, shipped: pd.DataFrame) -> pd.DataFrame:
        frame = shipped if self.elements is None else self.elements
        if not isinstance(frame, pd.DataFrame):
            raise TypeError("elements must be a pandas DataFrame indexed by symbol.")
        usual = PROPERTIES if self.elements is None else frame.columns
        names = list(usual if self.properties is None else self.properties)
        _check_known(names, list(frame.columns))
        data = check_element_frame(fill_gaps(frame[names], frame.index).reindex(columns=names))
        if self.table is not None:
            table = as_table(self.table)
            prefix = "" if table.name == "standard" else f"{table.name}_"
            coordinates = table.coordinates.add_prefix(prefix)
            data = data.join(coordinates.drop(columns=data.columns, errors="ignore"), how="inner")
        if self.amounts is None:
            return data
        if clashes := [name for name in ION_UNITS if name in data]:
            raise ValueError(f"The property {clashes[0]!r} clashes with the ions'. Rename it.")
        return data[data.index.isin(shipped.index)]

    def _read(self, X: ArrayLike, *, reset: bool) -> pd.DataFrame:
        rows = as_frame(X)
        if not len(rows) or not 1 <= rows.shape[1] <= MAX_SITES:
            raise ValueError(
                f"X needs rows, and a column for each of 1 to {MAX_SITES} sites, but it has "
                f"shape {rows.shape}."
            )
        validate_data(self, rows, reset=reset, skip_check_array=True)
        if reset:
            self.sites_ = list(getattr(self, "feature_names_in_", ascii_uppercase[: rows.shape[1]]))
        return read_symbols(rows.set_axis(self.sites_, axis=1), self.elements_.index)

    def _columns(self, rows: pd.DataFrame) -> Iterator[Column]:
        ions = {}
        if self.amounts_ is not None:
            ions = ion_properties(element_indices(rows), self.amounts_)
        sites = {
            site: self.elements_.loc[rows[site]]
            .reset_index(drop=True)
            .assign(**{name: values[:, position] for name, values in ions.items()})
            for position, site in enumerate(self.sites_)
        }
        for site, values in sites.items():
            for name, unit in self.units_.items():
                yield _with_unit(f"{site}.{name}", unit), values[name]
        if self.amounts_ is not None:
            yield "net_charge", net_charge(ions["charge"], self.amounts_)
        for first, second in combinations(sites, 2):
            for name in self.units_:
                yield from self._compare(sites, (first, name), (second, name))
        for site in sites:
            for first, second in self.pairs_:
                yield from self._compare(sites, (site, first), (site, second))
        for name, function in (self.functions or {}).items():
            yield str(name), evaluate(name, function, sites)
        for attributes in self.attributes_:
            yield from join_attributes(attributes, rows).items()

    def _compare(self, sites: dict[str, pd.DataFrame], *terms: tuple[str, str]) -> Iterator[Column]:
        left, right = (sites[site][name].to_numpy() for site, name in terms)
        names = [f"{site}.{name}" for site, name in terms]
        left_unit, right_unit = (self.units_[name] for _, name in terms)
        if left_unit == right_unit:
            yield _with_unit(" - ".join(names), left_unit), left - right
        if terms[1][1] in self.positive_:
            unit = "1" if left_unit == right_unit else f"{left_unit} / {right_unit}"
            yield _with_unit(" / ".join(names), unit), left / right

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _check_known(names: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"Unknown property {unknown[0]!r}. Choose from {known}.")


def _with_unit(name: str, unit: str) -> str:
    return name if unit == "1" else f"{name} ({unit})"
