"""Why a model may be a poor judge of a goal."""

from collections.abc import Iterator, Sequence

from skptg._support.types import Array
from skptg.ensemble.held_out import FAR_KINDS

from .goals import Aim, Limit, TargetModel, WantedClass, name_of


def doubts(
    wanted: Sequence[Aim | WantedClass], limits: Sequence[Limit], front: Array
) -> Iterator[str]:
    """Yield a warning for each reason not to take the suggestions at face value."""
    for model in {one.model.name: one.model for one in [*wanted, *limits]}.values():
        if not _has_skill(model):
            yield (
                f"In validation the model predicts {name_of(model)} hardly better than a "
                "constant guess, so these suggestions mostly explore."
            )
    for aim in (one for one in wanted if isinstance(one, Aim)):
        values, name = aim.model.stack.domain.values, name_of(aim.model)
        if not aim.sign and not values.min() <= aim.value <= values.max():
            yield (
                f"The goal of {aim.value:g} lies outside the measured values of {name}, from "
                f"{values.min():g} to {values.max():g}. The model can only point towards it."
            )
        if len(wanted) == 1 and aim.ideal in front:
            what = "the bound of what the model predicts" if aim.sign else "the goal itself"
            yield (
                f"The best known value of {name}, {aim.ideal:g}, is {what}, so every chance of "
                "beating it is 0. These rows may equal it."
            )


def _has_skill(model: TargetModel) -> bool:
    """Return whether the model clearly beats a constant guess for a new family or composition."""
    scores = model.summary.drop(list(FAR_KINDS), errors="ignore")
    if "roc_auc" in scores:
        return bool((scores["roc_auc"] > 0.6).any())
    error = "log10_mae" if "log10_mae" in scores else "mae"
    return bool((scores[error] < 0.9 * scores[f"baseline_{error}"]).any())
