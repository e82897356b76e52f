"""The wording of errors and notes. An option is named by its keyword, between backticks."""

import logging
from collections.abc import Iterable

logger = logging.getLogger("skptg.io")


class ComponentsError(ValueError):
    """A file has no formulas, but has components, which `options` would read."""

    def __init__(self, message: str, options: dict[str, list[str] | str | bool]) -> None:
        super().__init__(message)
        self.options = options


def first_few(items: Iterable[object], limit: int = 8) -> str:
    """Join the first items with commas, and count the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def quoted(text: object, limit: int = 60) -> str:
    """Quote a user's text on one line, with its control characters made visible."""
    text = str(text)
    # A header such as "size ($\mu$m)" must come out as it is to be typed.
    return repr(text if len(text) <= limit else text[:limit] + "…").replace("\\\\", "\\")
