"""Reading how many atoms each site holds."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from skptg._support.types import Array

_COUNT = r"(\d+(?:\.\d+)?)?"


def read_stoichiometry(amounts: Sequence[float] | str | None, sites: list[str]) -> Array | None:
    """Return the atoms on each site, from numbers, or from text such as "AB2X4" or "1,2,4"."""
    if amounts is None:
        return None
    counts = _from_text(amounts, sites) if isinstance(amounts, str) else amounts
    atoms = pd.to_numeric(np.ravel(counts), errors="coerce").astype(float)
    if len(atoms) == len(sites) and (np.isfinite(atoms) & (atoms > 0)).all():
        return atoms
    hints = {
        "auto": " Symbols cannot tell it, so it is never guessed.",
        **dict.fromkeys(["atoms", "weight"], " It is always in atoms: sites have no weight basis."),
    }
    raise ValueError(
        f"Here `amounts` is the stoichiometry: a pattern such as AB2X4, or a positive number for "
        f"each of the sites {sites}, not {amounts!r}.{hints.get(str(amounts), '')}"
    )


def _from_text(text: str, sites: list[str]) -> list[str]:
    text = unicodedata.normalize("NFKC", text).strip()
    if not re.search(r"[^\W\d]", text):
        return re.split(r"\s*[,:;\s]\s*", text)
    names = "|".join(map(re.escape, sorted(sites, key=len, reverse=True)))
    named = _terms(text, names)
    if sorted(name for name, _ in named) == sorted(sites):
        return [dict(named)[site] for site in sites]
    # Other letters stand for the sites in order, unless one is the name of another site.
    lettered, capitals = _terms(text, "[A-Z]'*"), [site.upper() for site in sites]
    pairs = zip(lettered, capitals, strict=False)
    is_in_order = all(letter == site or letter not in capitals for (letter, _), site in pairs)
    return [count for _, count in lettered] if is_in_order else []


def _terms(text: str, name: str) -> list[tuple[str, str]]:
    """Return each name with its count, or nothing if the text holds anything else."""
    term = rf"({name}){_COUNT}\s*"
    return [] if re.sub(term, "", text) else [(a, n or "1") for a, n in re.findall(term, text)]
