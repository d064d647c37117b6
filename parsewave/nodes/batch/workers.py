"""Runs batch jobs on this machine's cores, or on a Dask cluster that sees the same files."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from parsewave.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")
_MOST_BY_DEFAULT = 8  # each holds a block of one recording


class Workers:
    def __init__(self, n_jobs: int | None = None, scheduler: str | None = None) -> None:
        self._n_jobs = n_jobs or min(cpu_count(), _MOST_BY_DEFAULT)
        self._client: Any = None
        if scheduler:
            try:
                from distributed import Client
            except ImportError:
                raise InputError("--scheduler needs parsewave's 'dask' extra.") from None
            try:
                self._client = Client(scheduler, timeout=10)
            except (OSError, ValueError) as error:
                raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None

    def map(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Results in the order of the jobs."""
        if self._client:
            # A job is wrapped so that Dask does not search its words for tasks.
            futures = [self._client.submit(partial(_alone, work, job), pure=False) for job in jobs]
            yield from (future.result() for future in futures)
        else:
            parallel = Parallel(
                self._n_jobs if len(jobs) > 1 else 1, return_as="generator", max_nbytes=None
            )
            yield from parallel(delayed(_alone)(work, job) for job in jobs)

    def close(self) -> None:
        if self._client:
            self._client.close()


def _alone(work: Callable[[Job], Result], job: Job) -> Result:
    """With one BLAS thread, so that rounding does not depend on the number of workers."""
    with threadpool_limits(1):
        return work(job)
