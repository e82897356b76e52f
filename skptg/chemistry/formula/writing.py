"""From amounts back to text."""

from collections.abc import Mapping


def spellings(atoms: Mapping[str, float]) -> list[str]:
    """Return a formula as it is usually written, with its ones, and with a zero after each amount.

    The first may look like a name, as Ti6Al4V does, and the second like a slip, as Al203 does.
    """
    numbers = {symbol: f"{amount:.12g}" for symbol, amount in atoms.items() if amount}
    return [
        "".join(symbol + ("" if number == "1" else number) for symbol, number in numbers.items()),
        "".join(symbol + number for symbol, number in numbers.items()),
        "".join(symbol + _padded(number) for symbol, number in numbers.items()),
    ]


def _padded(number: str) -> str:
    return number if "e" in number else number + ("0" if "." in number else ".0")
