"""Running jobs through joblib, with the same results however they are spread over workers."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Literal, TypeVar

import numpy as np
from joblib import parallel_config
from joblib.parallel import get_active_backend
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm.auto import tqdm

from .types import Seed

Result = TypeVar("Result")
Workers = Literal["threads", "processes"]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """Hold BLAS and OpenMP to one thread: more slow small jobs down, and change the rounding."""
    return _thread_pools().limit(limits=1)


def run_all(
    job: Callable[..., Result],
    calls: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    progress: str | None = None,
    prefer: Workers = "threads",
) -> list[Result]:
    """Return the result of `job` for each tuple of arguments, each computed on one thread.

    With `progress`, a bar of that title counts the finished calls. Threads suit compiled code,
    which releases the GIL, and spare the seconds that a new process takes to start.
    """
    streams = get_active_backend(prefer=prefer)[0].supports_return_generator
    parallel = Parallel(
        n_jobs, prefer=prefer, return_as="generator" if streams else "list", batch_size=1
    )
    # Threads share one BLAS setting, which this outer limit keeps in force until the last is done.
    with one_thread():
        results = parallel(delayed(_run)(job, arguments) for arguments in calls)
        return list(tqdm(results, progress, len(calls), leave=False, disable=progress is None))


def _run(job: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    # On Dask, an inner estimator's unset n_jobs would mean every core, and its sums would vary.
    with one_thread(), parallel_config(backend="threading", n_jobs=1):
        return job(*arguments)


def seeded_runs(
    run: Callable[[np.random.Generator], Result],
    n_runs: int,
    n_jobs: int | None,
    seed: Seed,
    progress: str | None = None,
) -> list[Result]:
    """Call `run` `n_runs` times, each time with a generator of its own."""
    seeds = check_random_state(seed).randint(2**31 - 1, size=n_runs)
    return run_all(run, [(np.random.default_rng(seed),) for seed in seeds], n_jobs, progress)
