"""Running rules on a slab, and measuring the surfaces that they leave."""

from hashlib import blake2b
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr
from sklearn.utils import check_scalar, gen_batches
from sklearn.utils.parallel import Parallel, delayed

from skptg._support.seeding import draw_seed
from skptg._support.types import Array, Seed

from .automaton import DRAWS, Cells, evolve
from .rules import check_rules

QUANTITIES = ["rate", "roughness", "entropy"]
MAX_CELLS = 2**31
CELLS_PER_TASK = 2**28


def simulate(
    rules: ArrayLike,
    *,
    width: int = 1024,
    thickness: int = 50,
    n_steps: int = 10,
    n_repeats: int = 1,
    return_lattices: bool = False,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Any:
    """Etch or grow a flat slab by each rule, and measure its surface.

    All cells are updated at once, and the slab is periodic sideways.

    Parameters
    ----------
    rules : array-like of shape (n, 32) or (32,)
        The chance that a cell is solid next, at the index
        ``16*centre + 8*up + 4*down + 2*left + right``, where a solid cell counts 1. Entries 0
        and 31 are not used: the vacuum and the bulk stay as they are.
    width : int, default=1024
        Number of columns. The noise of the results falls as its square root.
    thickness : int, default=50
        Layers of solid at the start. As many empty layers lie above them.
    n_steps : int, default=10
        Number of updates. A surface moves by at most one layer in each.
    n_repeats : int, default=1
        Independent runs of each rule, whose results are averaged.
    return_lattices : bool, default=False
        Whether to return the lattice at each step too.
    n_jobs : int, optional
        Number of joblib workers.
    random_state : int or RandomState, optional
        A rule's random numbers depend on this seed and on the rule alone, so its result is the
        same in any batch and for any `n_jobs`.

    Returns
    -------
    physics : DataFrame of shape (n, 3)
        "rate" is the change in solid cells per column and step. "roughness" is the standard
        deviation of the columns' heights, each being that of its top solid cell. "entropy" is
        the Shannon entropy of those heights, in bits.
    lattices : bool ndarray of shape (n, n_steps + 1, 2 * thickness, width)
        Only if `return_lattices`: each rule's first run, True for solid, with row 0 at the bottom.

    Examples
    --------
    >>> simulate([[0] * 32, [1] * 32])
       rate  roughness  entropy
    0  -1.0        0.0      0.0
    1   1.0        0.0      0.0
    """
    thresholds = np.rint(check_rules(rules) * DRAWS).astype("<u4")
    sizes = {"width": width, "thickness": thickness, "n_steps": n_steps, "n_repeats": n_repeats}
    for name, size in sizes.items():
        check_scalar(size, name, Integral, min_val=1)
    width, thickness, n_steps, n_repeats = map(int, sizes.values())
    n_cells = (n_steps + 1) * 2 * thickness * width
    if n_cells * (len(thresholds) if return_lattices else 1) > MAX_CELLS:
        raise ValueError(
            f"The lattices of one run, or all those returned, would hold over {MAX_CELLS:,} cells. "
            "Lower width, thickness or n_steps, or return fewer rules' lattices."
        )

    seed = draw_seed(random_state)
    # Threads suffice, since the automaton releases the GIL.
    results = Parallel(n_jobs, prefer="threads")(
        delayed(_run)(thresholds[part], seed, width, thickness, n_steps, n_repeats, return_lattices)
        for part in gen_batches(len(thresholds), max(CELLS_PER_TASK // (n_cells * n_repeats), 1))
    )
    measured, lattices = map(np.concatenate, zip(*results, strict=True))
    index = rules.index if isinstance(rules, pd.DataFrame) else None
    physics = pd.DataFrame(measured, index=index, columns=QUANTITIES)
    return (physics, lattices.view(bool)) if return_lattices else physics


def _run(
    thresholds: NDArray[np.uint32],
    seed: int,
    width: int,
    thickness: int,
    n_steps: int,
    n_repeats: int,
    record: bool,
) -> tuple[Array, Cells]:
    n_rules = len(thresholds)
    lattices = np.empty((n_rules, (n_steps + 1) * record, 2 * thickness, width), np.uint8)
    heights = np.empty(width, np.int32)
    n_solid = np.empty((n_rules, n_repeats))
    histograms = np.empty((n_rules, n_repeats, 2 * thickness + 1))
    for rule, repeat in np.ndindex(n_rules, n_repeats):
        key = _key(thresholds[rule], seed, repeat)
        history = lattices[rule] if repeat == 0 else lattices[rule, :0]
        n_solid[rule, repeat] = evolve(thresholds[rule], key, thickness, n_steps, heights, history)
        if n_solid[rule, repeat] < 0:
            raise ValueError(
                f"A surface would leave the lattice, which reaches {thickness} layers above and "
                f"below its start. No rule can if thickness is at least n_steps ({n_steps})."
            )
        histograms[rule, repeat] = np.bincount(heights, minlength=2 * thickness + 1)
    rate = (n_solid / width - thickness) / n_steps
    quantities = [rate, *_roughness_and_entropy(histograms, width)]
    return np.column_stack([values.mean(axis=1) for values in quantities]), lattices


def _key(thresholds: NDArray[np.uint32], seed: int, repeat: int) -> np.uint64:
    digest = blake2b(thresholds.tobytes() + f"{seed} {repeat}".encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest))


def _roughness_and_entropy(histograms: Array, width: int) -> tuple[Array, Array]:
    shares, levels = histograms / width, np.arange(histograms.shape[-1])
    mean = (shares * levels).sum(axis=-1, keepdims=True)
    variance = (shares * (levels - mean) ** 2).sum(axis=-1)
    return np.sqrt(variance), entr(shares).sum(axis=-1) / np.log(2)
