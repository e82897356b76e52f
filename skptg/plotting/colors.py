"""Turning values into colours that colour-blind readers can tell apart."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize, to_rgba, to_rgba_array
from numpy.typing import ArrayLike

from skptg._support.types import Array
from skptg.chemistry.elements import ATOMIC_NUMBER, BLOCK, FAMILY, GROUP, PERIOD, check_symbols
from skptg.datasets import load_elements
from skptg.tables import PeriodicTable

ElementValues: TypeAlias = str | pd.Series | Mapping[str, Any]
Palette = str | Colormap | Mapping[Any, Any] | None

# Paul Tol's "muted" scheme, and a pale tenth.
CYAN, ROSE, SAND, TEAL, INDIGO = "#88CCEE", "#CC6677", "#DDCC77", "#44AA99", "#332288"
GREEN, WINE, OLIVE, PURPLE, PALE = "#117733", "#882255", "#999933", "#AA4499", "#FFDDDD"
QUALITATIVE = (CYAN, ROSE, SAND, INDIGO, GREEN, WINE, TEAL, OLIVE, PURPLE, PALE)
GREY = "#8A8F98"

_FAMILY_COLORS = {
    "alkali metal": ROSE,
    "alkaline earth metal": SAND,
    "lanthanoid": PALE,
    "actinoid": PURPLE,
    "transition metal": CYAN,
    "post-transition metal": TEAL,
    "metalloid": OLIVE,
    "other nonmetal": GREEN,
    "halogen": WINE,
    "noble gas": INDIGO,
}
_PERIOD_COLORS = dict(enumerate(colormaps["viridis"](np.linspace(0, 1, 7)), 1))
_SCHEMES: dict[str, tuple[Mapping[str, Any], Mapping[Any, Any] | None]] = {
    "family": (FAMILY, _FAMILY_COLORS),
    "block": (BLOCK, {"s": ROSE, "p": SAND, "d": CYAN, "f": INDIGO}),
    "period": (PERIOD, _PERIOD_COLORS),
    "group": ({symbol: int(group) for symbol, group in GROUP.items()}, None),
    "atomic_number": (ATOMIC_NUMBER, None),
}


@dataclass(frozen=True)
class Coloring:
    """Values, and the key to their colours: either a continuous `scale` or `classes`."""

    values: pd.Series
    scale: ScalarMappable | None = None
    classes: dict[Any, Any] = field(default_factory=dict)
    missing: str = "white"

    @property
    def title(self) -> str:
        """The values' name."""
        return "" if self.values.name is None else str(self.values.name)

    @property
    def fills(self) -> Array:
        """A row of RGBA for each value."""
        if self.scale is not None:
            numbers = self.values.to_numpy(float, na_value=np.nan)
            fills = self.scale.to_rgba(numbers)
            return np.where(np.isnan(numbers)[:, None], to_rgba(self.missing), fills)
        classes = self.values.astype("category").cat
        colors = [self.classes.get(name, self.missing) for name in classes.categories]
        # A missing value's code is -1.
        return to_rgba_array([*colors, self.missing])[classes.codes]


def color_elements(table: PeriodicTable, color: ElementValues, cmap: Palette = None) -> Coloring:
    """Colour a table's elements by a scheme's name, a property's name, or values by symbol."""
    properties = pd.DataFrame() if table.properties is None else table.properties
    if not isinstance(color, str):
        values = by_symbol(color)
    elif color in _SCHEMES:
        scheme, palette = _SCHEMES[color]
        values, cmap = pd.Series(scheme, name=color), palette if cmap is None else cmap
    elif color in properties:
        name, unit = in_words(properties[color])
        values = properties[color].rename(f"{name} ({unit})" if unit else name)
    else:
        choices = ", ".join(dict.fromkeys([*_SCHEMES, *properties]))
        raise ValueError(f"Cannot colour by {color!r}. Give values by symbol, or one of {choices}.")
    if values.dtype.kind in "biu":
        values = values.convert_dtypes()  # so that whole numbers and booleans outlive gaps
    return color_values(values.reindex(table.coordinates.index), cmap)


def in_words(values: pd.Series) -> tuple[str, str]:
    """Return the name and the unit of a table's property, if it is a shipped one, or its label."""
    label, elements = str(values.name), load_elements()
    # A user's own column of the same name may be another quantity, or in another unit.
    shipped = elements.frame.reindex(index=values.index, columns=[label])[label]
    if np.isclose(shipped, values, rtol=0.01).mean() < 0.5:
        return label, ""
    meaning, unit = elements.meanings[label], elements.units[label]
    name = meaning.partition(";")[0]
    if list(elements.meanings.values()).count(meaning) > 1:
        name += f" ({label})"
    # A pure number's unit would be taken for a tick.
    return name, "" if unit == "1" else unit


def by_symbol(values: pd.Series | Mapping[str, Any]) -> pd.Series:
    """Return a user's values as a Series whose index holds element symbols."""
    if not isinstance(values, pd.Series | Mapping):
        raise TypeError(
            f"Give a name, or a Series or dict by element symbol, not {type(values).__name__}."
        )
    series = pd.Series(values)
    return series.set_axis(check_symbols(series.index)).infer_objects()


def color_values(values: pd.Series, cmap: Palette = None) -> Coloring:
    """Give numbers a continuous scale, and anything else a colour for each class."""
    known = values.dropna()
    if known.empty:
        raise ValueError("There are no values to colour by: all are missing.")
    if not isinstance(cmap, Mapping) and pd.api.types.is_any_real_numeric_dtype(known):
        if not np.isfinite(known.to_numpy(float)).all():
            raise ValueError("Cannot colour by infinite values.")
        return Coloring(values, scale=continuous_scale(known.min(), known.max(), cmap))

    present = known.astype("category").cat.remove_unused_categories().cat.categories.tolist()
    if isinstance(cmap, Mapping):
        if lacking := [name for name in present if name not in cmap]:
            raise ValueError(f"cmap has no colour for {lacking[0]!r}.")
        return Coloring(values, classes={name: cmap[name] for name in cmap if name in present})
    if cmap is None and len(present) > len(QUALITATIVE):
        raise ValueError(
            f"{len(present):,} classes are too many to tell apart by colour. Give numbers, "
            f"at most {len(QUALITATIVE)} classes, or colours of your own in cmap."
        )
    steps = np.linspace(0, 1, len(present))
    colors = QUALITATIVE if cmap is None else colormaps.get_cmap(cmap)(steps)
    return Coloring(values, classes=dict(zip(present, colors, strict=False)))


def color_classes(labels: pd.Series, cmap: Palette = None) -> Coloring:
    """Give each class a colour, even if the classes are numbers, or many."""
    many = labels.nunique() > len(QUALITATIVE)
    return color_values(labels.astype("category"), cmap or ("turbo" if many else None))


def continuous_scale(low: float, high: float, cmap: str | Colormap | None) -> ScalarMappable:
    """Return a scale over a range, which is widened if it is a single value."""
    margin = 0 if high > low else abs(low) / 10 or 1
    return ScalarMappable(Normalize(low - margin, high + margin), cmap or "viridis")


def ink_on(fills: ArrayLike) -> list[str]:
    """Return black or white for each fill, whichever has the higher WCAG contrast with it."""
    rgba = to_rgba_array(fills)
    rgb = 1 - rgba[:, 3:] * (1 - rgba[:, :3])
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    luminance = linear @ [0.2126, 0.7152, 0.0722] + 0.05
    return np.where(luminance / 0.05 >= 1.05 / luminance, "black", "white").tolist()
