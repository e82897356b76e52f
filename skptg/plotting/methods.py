"""A paragraph on how a fitted model was made, for a paper, and the sources that it cites."""

from typing import Any

from skptg.ensemble import (
    BoostedTrees,
    Forest,
    KernelModels,
    PairNetwork,
    RuleOfMixtures,
    TransferForest,
)

_KUSABA, _GEURTS, _CARUANA = "Kusaba et al., 2021", "Geurts et al., 2006", "Caruana et al., 2004"
_SOURCES = {
    _CARUANA: "Caruana, R., Niculescu-Mizil, A., Crew, G. and Ksikes, A. (2004). Ensemble "
    "selection from libraries of models. Proceedings of the 21st International Conference on "
    "Machine Learning.",
    _GEURTS: "Geurts, P., Ernst, D. and Wehenkel, L. (2006). Extremely randomized trees. Machine "
    "Learning 63, 3–42.",
    _KUSABA: "Kusaba et al. (2021). Recreation of the periodic table with an unsupervised machine "
    "learning algorithm. Sci. Rep. doi:10.1038/s41598-021-81850-z.",
}
_MEMBERS = {
    PairNetwork: "networks that pool learned element coordinates pair by pair",
    Forest: f"extremely randomised trees ({_GEURTS})",
    TransferForest: "randomised trees on pretrained estimates",
    BoostedTrees: "gradient-boosted trees",
    KernelModels: "kernel models",
    RuleOfMixtures: "a rule of mixtures",
}
_ESTIMATES = (
    ", and of its properties as estimated by networks that were trained on other chemical systems "
    "in the Materials Project and OQMD"
)
_HELD_OUT = {
    "family": "whole families of similar compositions",
    "composition": "single compositions",
    "conditions": "sets of conditions",
    "cluster": "clusters of similar chemistry",
    "element": "all the compounds of some elements",
}


def methods(model: Any, one: Any) -> str:
    """Return the paragraph for `one`, which is a target's part of `model`."""
    stack, domain = one.stack, one.stack.domain
    is_class = hasattr(one, "classes")
    target = "the target" if one.name is None else f"“{one.name}”"
    if not is_class and one.transform.is_log:
        target = f"the logarithm of {target}"
    members = [stack.stacker.members_[name] for name, _ in stack.stacker.outputs_]
    kinds = dict.fromkeys(_MEMBERS.get(type(member), type(member).__name__) for member in members)
    conditions = [f"“{name}”" for name in stack.features.conditions.names]
    sentences = [
        f"We modelled {target} with skptg {model.skptg_version_}, from {len(domain.values):,} rows "
        f"that hold {len(domain.elements)} elements.",
        f"Each composition was described by {_descriptors(model, stack.features)}.",
        f"The model was also given {_listed(conditions)}." if conditions else "",
        f"Greedy ensemble selection ({_CARUANA}) on out-of-fold predictions chose "
        f"{'a blend of ' if len(kinds) > 1 else ''}{_listed(list(kinds))}.",
        f"Cross-validation held out {_listed([_HELD_OUT[kind] for kind in one.summary.index])}"
        f"{', in turn' if len(one.summary) > 1 else ''}.",
        "Rows were weighted." if domain.weights is not None else "",
        "Given groups of rows stayed together in the folds that chose the blend."
        if domain.groups is not None
        else "",
        "Probabilities were calibrated on the held-out predictions, and fall towards the classes' "
        "shares with a row's distance from the training data."
        if is_class
        else "Intervals were calibrated on the held-out errors, and widen with a row's distance "
        "from the training data.",
    ]
    return " ".join(filter(None, sentences))


def references(model: Any) -> list[str]:
    """Return the sources that the paragraphs cite, and skptg itself."""
    paragraphs = " ".join(methods(model, one) for one in model.models_)
    own = (
        f"The skptg developers. skptg {model.skptg_version_}: learned periodic tables and fast "
        "composition descriptors for scikit-learn and matminer."
    )
    return [*(source for key, source in _SOURCES.items() if key in paragraphs), own]


def _descriptors(model: Any, features: Any) -> str:
    count = f"{features.n_descriptors:,} descriptors"
    if model.featurizer is not None:
        return f"{count} from {type(model.featurizer).__name__}"
    return (
        f"{count} of its elements' amounts, properties, charge balance and positions in learned "
        f"periodic tables ({_KUSABA}){_ESTIMATES if model.pretrained else ''}"
    )


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
