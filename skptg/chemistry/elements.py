"""The 118 elements and their places in the standard periodic table."""

from collections import Counter
from collections.abc import Iterable

_PERIODS = (
    "H He",
    "Li Be B C N O F Ne",
    "Na Mg Al Si P S Cl Ar",
    "K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr",
    "Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe",
    "Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu "
    "Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn",
    "Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr "
    "Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og",
)
_GROUPS_BY_PERIOD_LENGTH: dict[int, list[float]] = {
    2: [1, 18],
    8: [1, 2, *range(13, 19)],
    18: [*range(1, 19)],
    32: [1, 2, *(3 + step / 15 for step in range(15)), *range(4, 19)],
}

#: The symbols in order of atomic number.
SYMBOLS = tuple(" ".join(_PERIODS).split())
ATOMIC_NUMBER = {symbol: number for number, symbol in enumerate(SYMBOLS, 1)}
PERIOD = {symbol: period for period, row in enumerate(_PERIODS, 1) for symbol in row.split()}
#: La–Lu and Ac–Lr are spread from 3 to below 4, so that no two elements share a place.
GROUP = {
    symbol: float(group)
    for row in map(str.split, _PERIODS)
    for symbol, group in zip(row, _GROUPS_BY_PERIOD_LENGTH[len(row)], strict=True)
}


def _block(symbol: str) -> str:
    group = GROUP[symbol]
    if group <= 2 or symbol == "He":
        return "s"
    if group >= 13:
        return "p"
    return "f" if PERIOD[symbol] >= 6 and group < 4 and symbol not in ("Lu", "Lr") else "d"


def _family(symbol: str) -> str:
    group, period = GROUP[symbol], PERIOD[symbol]
    if symbol in ("H", "C", "N", "O", "P", "S", "Se"):
        return "other nonmetal"
    if symbol in ("B", "Si", "Ge", "As", "Sb", "Te"):
        return "metalloid"
    if period >= 6 and 3 <= group < 4:
        return "lanthanoid" if period == 6 else "actinoid"
    named = {1: "alkali metal", 2: "alkaline earth metal", 17: "halogen", 18: "noble gas"}
    return named.get(int(group), "transition metal" if group <= 12 else "post-transition metal")


BLOCK = {symbol: _block(symbol) for symbol in SYMBOLS}
FAMILY = {symbol: _family(symbol) for symbol in SYMBOLS}


def check_symbols(symbols: Iterable[object], *, unique: bool = True) -> list[str]:
    """Return element symbols as a list, or raise a ValueError that names the bad ones.

    Parameters
    ----------
    symbols : iterable
        The supposed symbols.
    unique : bool, default=True
        Whether a repeated symbol is an error.

    Returns
    -------
    list of str
    """
    symbols = list(symbols)
    counts = Counter(symbols)
    if unknown := [symbol for symbol in counts if symbol not in ATOMIC_NUMBER]:
        shown = ", ".join(map(repr, unknown[:5])) + (", …" if len(unknown) > 5 else "")
        raise ValueError(f"Unknown element symbols: {shown}. Write them as in 'H', 'Fe' or 'Og'.")
    if unique and (repeated := [str(symbol) for symbol, count in counts.items() if count > 1]):
        raise ValueError(f"Duplicate element symbols: {', '.join(repeated)}.")
    return [str(symbol) for symbol in symbols]
