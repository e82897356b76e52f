"""Reading the shipped CSV files."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from sklearn.utils import Bunch

_FOLDER = Path(__file__).parent / "data"
_PAPER_SHAPE = (54, 39)


@cache
def _parse(name: str) -> pd.DataFrame:
    # Only an empty cell is missing: "NaN" and "Na" are chemistry.
    return pd.read_csv(_FOLDER / f"{name}.csv", index_col=0, keep_default_na=False, na_values="")


def _read(name: str) -> pd.DataFrame:
    return _parse(name).copy()


def _describe(name: str) -> str:
    return (_FOLDER / f"{name}.md").read_text(encoding="utf-8")


def _bunch(
    data: pd.DataFrame | pd.Series,
    target: pd.Series | None,
    *,
    return_X_y: bool,
    as_frame: bool,
    **extras: object,
) -> Any:
    X, y = (
        part if part is None else part.copy() if as_frame else part.to_numpy(copy=True)
        for part in (data, target)
    )
    return (X, y) if return_X_y else Bunch(data=X, target=y, **extras)


def load_elements(
    *, subset: Literal["all", "paper"] = "all", return_X_y: bool = False, as_frame: bool = False
) -> Any:
    """Load properties of the elements H–Lr, with their gaps filled by `PeriodicImputer`.

    Parameters
    ----------
    subset : {"all", "paper"}, default="all"
        "paper" gives the 54 elements (H–Xe) and 39 properties that Kusaba et al. chose.
    return_X_y : bool, default=False
        Whether to return ``(data, None)``, since these data have no target.
    as_frame : bool, default=False
        Whether `data` is a DataFrame rather than an array.

    Returns
    -------
    Bunch
        With `data` (n_elements, n_properties); `frame`, the same as a DataFrame indexed by
        symbol; `imputed`, a DataFrame that is True where a value is an estimate; `meanings`,
        `units` and `sources`, which are dicts by column; `feature_names`; and `DESCR`.

    Examples
    --------
    >>> from skptg.datasets import load_elements
    >>> elements = load_elements()
    >>> elements.frame.shape
    (103, 61)
    >>> print(elements.frame.loc["Fe", "melting_point"], elements.units["melting_point"])
    1811.15 K
    >>> known_only = elements.frame.mask(elements.imputed)
    """
    if subset not in ("all", "paper"):
        raise ValueError(f"subset must be 'all' or 'paper', not {subset!r}.")
    rows, columns = map(slice, _PAPER_SHAPE if subset == "paper" else (None, None))
    frame = _read("elements").iloc[rows, columns].astype(float)
    notes = _read("elements_columns").iloc[columns]
    return _bunch(
        frame,
        None,
        return_X_y=return_X_y,
        as_frame=as_frame,
        frame=frame,
        imputed=_read("elements_imputed").iloc[rows, columns].astype(bool),
        meanings=notes["meaning"].to_dict(),
        units=notes["unit"].to_dict(),
        sources=notes["source"].to_dict(),
        feature_names=list(frame.columns),
        DESCR=_describe("elements"),
    )


def load_formation_enthalpies(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Load the measured formation enthalpies of 2,135 compounds, in eV/atom.

    Parameters
    ----------
    return_X_y : bool, default=False
        Whether to return ``(data, target)``.
    as_frame : bool, default=False
        Whether `data` and `target` are Series rather than arrays.

    Returns
    -------
    Bunch
        With `data`, the formulas; `target`, the enthalpies; `frame`, a DataFrame of `formula`,
        `formation_enthalpy` and `uncertainty` (NaN where none was reported); and `DESCR`.

    Examples
    --------
    >>> from skptg.datasets import load_formation_enthalpies
    >>> formulas, enthalpies = load_formation_enthalpies(return_X_y=True)
    >>> print(formulas[1], enthalpies[1])
    Ag2O -0.107443
    """
    frame = _read("formation_enthalpies").reset_index()
    return _bunch(
        frame["formula"],
        frame["formation_enthalpy"],
        return_X_y=return_X_y,
        as_frame=as_frame,
        frame=frame,
        DESCR=_describe("formation_enthalpies"),
    )


def load_gibbs_energies(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Load the Gibbs energies of formation of 30 gases at six temperatures, in eV/atom.

    Parameters
    ----------
    return_X_y : bool, default=False
        Whether to return ``(data, target)``.
    as_frame : bool, default=False
        Whether `data` and `target` are a DataFrame and a Series, as the ready models take them.

    Returns
    -------
    Bunch
        With `data`, the `formula` and the temperature `T` in K; `target`, the energies; `frame`,
        a DataFrame of those two and `gibbs_energy`; `feature_names`; and `DESCR`.

    Examples
    --------
    >>> from skptg.datasets import load_gibbs_energies
    >>> load_gibbs_energies().frame.shape
    (180, 3)
    """
    frame = _read("gibbs_energies").reset_index()
    return _bunch(
        frame[["formula", "T"]],
        frame["gibbs_energy"],
        return_X_y=return_X_y,
        as_frame=as_frame,
        frame=frame,
        feature_names=["formula", "T"],
        DESCR=_describe("gibbs_energies"),
    )


def load_main_group(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Load four properties of 38 main-group elements, each labelled "Metal" or "Nonmetal".

    This is Table 1 of Ferreira et al. (2015), doi:10.1016/j.eq.2015.05.004.

    Parameters
    ----------
    return_X_y : bool, default=False
        Whether to return ``(data, target)``.
    as_frame : bool, default=False
        Whether `data` and `target` are a DataFrame and a Series indexed by symbol.

    Returns
    -------
    Bunch
        With `data` (38, 4); `target`, the labels; `frame`, a DataFrame of both, indexed by
        symbol; `feature_names`; `target_names`; and `DESCR`.

    Examples
    --------
    >>> from skptg.datasets import load_main_group
    >>> load_main_group().frame["label"].value_counts().to_dict()
    {'Metal': 22, 'Nonmetal': 16}
    """
    frame = _read("main_group")
    data = frame.drop(columns="label")
    return _bunch(
        data,
        frame["label"],
        return_X_y=return_X_y,
        as_frame=as_frame,
        frame=frame,
        feature_names=list(data.columns),
        target_names=sorted(set(frame["label"])),
        DESCR=_describe("main_group"),
    )
