"""The one place where anything becomes a frame of element properties."""

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from skptg.chemistry.elements import check_symbols

from .loaders import load_elements


def element_properties(elements: pd.DataFrame | None) -> pd.DataFrame:
    """Resolve an `elements` argument: the user's properties, checked, or else the shipped ones."""
    return check_element_frame(load_elements().frame if elements is None else elements)


def check_element_frame(frame: pd.DataFrame, what: str = "element properties") -> pd.DataFrame:
    """Return a float copy of a frame indexed by symbol, or raise an error that names the fault."""
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"The {what} must be a pandas DataFrame indexed by element symbol, "
            f"not {type(frame).__module__.partition('.')[0]}.{type(frame).__name__}."
        )
    if frame.empty:
        raise ValueError(f"The {what} are empty: their shape is {frame.shape}.")
    if pd.api.types.is_numeric_dtype(frame.index):
        raise ValueError(f"The {what} must be indexed by element symbol: use set_index.")
    symbols, columns = check_symbols(frame.index), pd.Index(list(map(str, frame.columns)))
    if columns.has_duplicates:
        raise ValueError(f"The {what} have two columns named {columns[columns.duplicated()][0]!r}.")

    values = np.empty(frame.shape)
    for position, (name, (_, column)) in enumerate(zip(columns, frame.items(), strict=True)):
        try:
            if column.dtype.kind in "mMc":
                raise TypeError(f"it holds {column.dtype}")
            values[:, position] = column.to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {name!r} of the {what} is not numeric: {error}") from None
    if len(bad := np.argwhere(~np.isfinite(values))):
        shown = ", ".join(f"{columns[column]} of {symbols[row]}" for row, column in bad[:5])
        raise ValueError(
            f"The {what} hold {len(bad)} missing or infinite values ({shown}"
            f"{', …' * (len(bad) > 5)}). PeriodicImputer fills gaps in element properties."
        )
    checked = pd.DataFrame(values, index=pd.Index(symbols, name="symbol"), columns=columns)
    checked.attrs = frame.attrs  # A supervised table's coordinates are marked there.
    return checked


def standardized(properties: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that vary, with mean 0 and standard deviation 1."""
    scaler = StandardScaler().fit(properties)
    return ((properties - scaler.mean_) / scaler.scale_).loc[:, properties.nunique() > 1]
