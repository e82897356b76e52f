"""Independent seeded runs, with the same results however they are spread over workers."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm.auto import tqdm

from .types import Seed

Result = TypeVar("Result")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """Hold BLAS to one thread: more slow small matrices down, and change the rounding."""
    return _thread_pools().limit(limits=1, user_api="blas")


def seeded_runs(
    run: Callable[[np.random.Generator], Result],
    n_runs: int,
    n_jobs: int | None,
    seed: Seed,
    progress: str | None = None,
) -> list[Result]:
    """Call `run` `n_runs` times through joblib, each time with a generator of its own.

    With `progress`, a bar of that title counts the finished runs.
    """
    seeds = check_random_state(seed).randint(2**31 - 1, size=n_runs)
    # Compiled code releases the GIL, so threads spare the seconds that a new process takes.
    # They share one BLAS setting, which the outer limit keeps in force until the last is done.
    with one_blas_thread():
        parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
        results = parallel(delayed(_run)(run, seed) for seed in seeds)
        return list(tqdm(results, progress, n_runs, leave=False, disable=progress is None))


def _run(run: Callable[[np.random.Generator], Result], seed: int) -> Result:
    with one_blas_thread():
        return run(np.random.default_rng(seed))
