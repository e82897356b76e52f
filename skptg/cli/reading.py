"""How TRAIN was read. A model remembers it, so that NEW is read in the same way."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from skptg.io.formulas import FormulaOptions


@dataclass(frozen=True)
class Reading:
    """Where TRAIN had its formulas, and what became of its other columns."""

    formulas: FormulaOptions
    #: The columns that held anything but gaps and zeros.
    used: list[str] = field(default_factory=list)
    #: The columns that might be conditions, and were not used.
    left_out: list[str] = field(default_factory=list)
    #: Whether the user chose the conditions, and so left those out on purpose.
    is_chosen: bool = True

    @classmethod
    def of(cls, model: Any) -> Self:
        """Return what a model remembers. One fitted in Python knows less."""
        if model.reading_ is None:
            name = model.formula_ if isinstance(model.formula_, str) else None
            return cls(FormulaOptions(name, amounts=model.amounts))
        return cls(**model.reading_ | {"formulas": FormulaOptions(**model.reading_["formulas"])})

    def store_in(self, model: Any) -> None:
        """Make a model remember this, as values that its file can hold."""
        model.reading_ = asdict(self)
