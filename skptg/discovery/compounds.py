"""Users' attributes of simpler compounds, joined by the sites that they depend on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from skptg.chemistry import PeriodicImputer

from .symbols import read_symbols


def fill_gaps(values: pd.DataFrame, symbols: Sequence[str]) -> pd.DataFrame:
    """Return a row for each of `symbols`, with the gaps filled in all but empty columns."""
    values = values.reindex(values.index.union(symbols, sort=False)).dropna(axis=1, how="all")
    if values.isna().to_numpy().any():
        values = PeriodicImputer().set_output(transform="pandas").fit_transform(values)
    return values


def complete_attributes(
    frame: pd.DataFrame, sites: Sequence[str], symbols: Sequence[str]
) -> pd.DataFrame:
    """Index the attributes by their sites, and fill gaps along the site that varies most."""
    keys = [site for site in sites if site in frame.columns]
    if frame.empty or not keys or len(keys) == frame.shape[1]:
        raise ValueError(
            f"Attributes need rows, a column for one or more of the sites {list(sites)}, and a "
            f"column of numbers. These have {len(frame)} rows and the columns {list(frame)}."
        )
    index = pd.MultiIndex.from_frame(read_symbols(frame[keys]))
    if index.has_duplicates:
        raise ValueError(f"The attributes list {index[index.duplicated()][0]} twice.")
    try:
        values = frame.drop(columns=keys).astype(float).rename(columns=str).set_axis(index)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Attributes must be numbers, but for the sites: {error}.") from None

    along = keys[np.argmax(index.levshape)]
    others = [key for key in keys if key != along]
    groups = (
        values.groupby([index.get_level_values(key) for key in others])
        if others
        else [((), values)]
    )
    filled = [
        fill_gaps(group.set_axis(group.index.get_level_values(along)), symbols)
        .rename_axis(along)
        .reset_index()
        .assign(**dict(zip(others, fixed, strict=True)))
        for fixed, group in groups
    ]
    complete = pd.concat(filled)
    return complete.reindex(columns=values.columns).set_axis(
        pd.MultiIndex.from_frame(complete[keys])
    )


def join_attributes(attributes: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the completed attributes of each row."""
    keys = rows[attributes.index.names]
    joined = attributes.reindex(pd.MultiIndex.from_frame(keys))
    if len(gaps := np.argwhere(joined.isna())):
        row, column = gaps[0]
        raise ValueError(
            f"Row {rows.index[row]}: {joined.columns[column]!r} has no value for "
            f"{keys.iloc[row].to_dict()}, nor for a compound from which to estimate it."
        )
    return joined
