"""Runs tasks in this process, on local cores, or on a Ray cluster. A task whose worker is lost is run again."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any, TypeVar

from domiknows_lite.util.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

_RETRIES = 3
_LOST = "a worker was lost again and again, perhaps for want of memory"


@dataclass(frozen=True)
class Workers:
    """`ray` is the address of a running cluster."""

    jobs: int = 1
    ray: str | None = None

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task], ahead: int) -> Iterator[Result]:
        """Results in the order of the tasks, with at most `ahead` of them under way or waiting to be read."""
        if self.ray is None and self.jobs == 1:
            yield from map(function, tasks)
            return
        pool = _Ray(function, self.ray) if self.ray else _Processes(function, self.jobs)
        try:
            for task in tasks:
                pool.submit(task)
                if len(pool.waiting) >= ahead:
                    yield pool.oldest()
            while pool.waiting:
                yield pool.oldest()
        finally:
            pool.close()


_function: Any = None


def _start_worker(function: Any, threads: int) -> None:
    global _function
    _function = function
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    """An orphan would keep its run folder locked."""
    wait([multiprocessing.parent_process().sentinel])  # type: ignore[union-attr]
    os._exit(1)


def _call(task: Any) -> Any:
    return _function(task)


class _Processes:
    def __init__(self, function: Any, jobs: int) -> None:
        self._function, self._jobs = function, jobs
        self.waiting: deque[tuple[Any, Future]] = deque()
        self._start()

    def _start(self) -> None:
        threads = max((os.cpu_count() or 1) // self._jobs, 1)
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(self._jobs, context, _start_worker, (self._function, threads))

    def _future(self, task: Any) -> Future:
        try:
            return self._pool.submit(_call, task)
        except BrokenProcessPool as error:
            failed: Future = Future()
            failed.set_exception(error)
            return failed

    def submit(self, task: Any) -> None:
        self.waiting.append((task, self._future(task)))

    def oldest(self) -> Any:
        for _ in range(_RETRIES + 1):
            if not _was_lost(self.waiting[0][1]):
                return self.waiting.popleft()[1].result()
            self._pool.shutdown()
            self._start()
            self.waiting = deque((task, self._future(task) if _was_lost(old) else old) for task, old in self.waiting)
        raise InputError(_LOST, hint="Try fewer --jobs.")

    def close(self) -> None:
        for process in multiprocessing.active_children() if self.waiting else ():
            process.terminate()
        self._pool.shutdown(cancel_futures=True)


def _was_lost(future: Future) -> bool:
    return isinstance(future.exception(), BrokenProcessPool)


class _Ray:
    def __init__(self, function: Any, address: str) -> None:
        try:
            import ray
        except ImportError:
            raise InputError(
                "--ray needs Ray", hint="Install it with `pip install ray`, which is the extra `ray`."
            ) from None
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"cannot reach Ray at {address}: {error}") from None
        self._ray, self._function = ray, ray.put(function)
        wants_gpu = getattr(function, "wants_gpu", False) and ray.cluster_resources().get("GPU")
        self._apply = ray.remote(max_retries=_RETRIES, num_gpus=1 if wants_gpu else 0)(_apply)
        self.waiting: deque[Any] = deque()

    def submit(self, task: Any) -> None:
        self.waiting.append(self._apply.remote(self._function, task))

    def oldest(self) -> Any:
        try:
            return self._ray.get(self.waiting.popleft())
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except self._ray.exceptions.RayError as error:
            raise InputError(f"{_LOST}: {error}") from None

    def close(self) -> None:
        self._ray.shutdown()


def _apply(function: Any, task: Any) -> Any:
    return function(task)
