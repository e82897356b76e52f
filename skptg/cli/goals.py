"""Goals, limits and conditions as they are typed: NAME=VALUE, with the names that a model knows."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sklearn.base import is_classifier

from skptg.cli.learning_options import parse_bounds
from skptg.io.cells import plain_name
from skptg.io.messages import first_few, quoted


def typed_goal(model: Any, texts: Sequence[str]) -> dict[Any, Any]:
    """Return the goal by target, from the values of ``--goal``."""
    named = _by_name("--goal", texts, model.targets_)
    if is_classifier(model):
        return named
    return {
        name: text.lower() if text.lower() in ("max", "min") else _number(text, "--goal")
        for name, text in named.items()
    }


def typed_limits(model: Any, texts: Sequence[str]) -> dict[Any, Any]:
    """Return (low, high) by target, from the values of ``--limits``."""
    named = _by_name("--limits", texts, model.targets_)
    try:
        return {name: parse_bounds(text) for name, text in named.items()}
    except ValueError as error:
        raise ValueError(f"--limits: {error}") from None


def typed_conditions(
    texts: Sequence[str], kinds: Mapping[str, list[str] | None]
) -> dict[str, list[Any]]:
    """Return the values on offer, from those of ``--conditions``. `kinds` is as in `Expected`."""
    if texts and not kinds:
        raise ValueError("--conditions does not go with a model that was fitted without any.")
    offered: dict[str, list[Any]] = {}
    for name, text in (_split("--conditions", text, list(kinds)) for text in texts):
        known = kinds[name]
        items = [text] if text in (known or ()) else [item.strip() for item in text.split(",")]
        offered.setdefault(name, []).extend(
            _number(item, "--conditions") if known is None else _category(item, name, known)
            for item in items
        )
    return offered


def _by_name(flag: str, texts: Sequence[str], names: Sequence[Any]) -> dict[Any, str]:
    named = dict(_split(flag, text, names) for text in texts)
    if len(named) < len(texts):
        raise ValueError(f"Give {flag} only once for each target.")
    return named


def _split(flag: str, text: str, names: Sequence[Any]) -> tuple[Any, str]:
    """Return the name and the value. Either may hold "=", and a lone name may be left out."""
    spellings = {plain_name(str(name)): name for name in names} | {str(n): n for n in names}
    for sign in re.finditer("=", text):
        typed, value = text[: sign.start()].strip(), text[sign.end() :].strip()
        for spelling in (typed, plain_name(typed)):
            if spelling in spellings:
                return spellings[spelling], value
    if len(names) == 1 and not re.match(r"[^<>]+=", text):
        return names[0], text.strip()
    raise ValueError(
        f"{flag} {quoted(text)} must start with a name that the model knows, and '='. It knows "
        f"{first_few(map(quoted, names))}."
    )


def _number(text: str, flag: str) -> float:
    if not re.fullmatch(r"[-+−]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        wanted = "max, min or a number" if flag == "--goal" else "numbers"
        raise ValueError(f"{flag} takes {wanted}, such as 1.5, for a quantity, not {quoted(text)}.")
    return float(text.replace("−", "-"))


def _category(text: str, name: str, known: list[str]) -> str:
    matches = [text] if text in known else [k for k in known if k.casefold() == text.casefold()]
    if not matches:
        raise ValueError(
            f"The model cannot judge {quoted(text)} as {quoted(name)}: it was trained on "
            f"{first_few(map(quoted, dict.fromkeys(known)))}."
        )
    return matches[0]
