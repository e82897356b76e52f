"""Why a formula is refused."""


class FormulaError(ValueError):
    """Why a text cannot be read, where, and a spelling that may be the intended one."""

    def __init__(self, cause: str, position: int = 0, spelling: str | None = None) -> None:
        super().__init__(cause)
        self.cause, self.position, self.spelling = cause, position, spelling


class AmbiguityError(FormulaError):
    """The text fits the grammar, but its writer may well have meant something else."""

    #: The plain form of the text, read as it stands.
    literal: str | None = None
