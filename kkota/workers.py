"""Spreading tasks over this machine's cores, or over Ray."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import psutil

from envs.checks.errors import whole_number
from kkota import cluster, cores

SECONDS_WORTH_SHARING = 8  # a worker process takes a few seconds to start
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

Task = TypeVar("Task")
Result = TypeVar("Result")
Work = Callable[[Task], Result]
Done = Generator[tuple[Task, Result], None, None]  # in the order that they end


@dataclass(frozen=True)
class Workers:
    count: int | None  # None takes the cores once the work looks long
    ray: Any  # the connected module, or None

    def cores(self) -> int:
        return cores.available() if self.ray is None else int(self.ray.cluster_resources()["CPU"])

    def spread(
        self,
        work: Work[Task, Result],
        tasks: Sequence[Task],
        portable: bool = True,
        cores_each: int = 1,
    ) -> Done[Task, Result]:
        """Work that is not `portable` leaves this process only if a count was asked for."""
        if self.ray is not None:
            return _on_ray(self.ray, work, tasks, self.count or self.cores(), cores_each)
        if self.count is not None and min(self.count, len(tasks)) > 1:
            return _in_processes(work, tasks, min(self.count, len(tasks)))
        return _starting_here(work, tasks, self.count or (self.cores() if portable else 1))


@contextmanager
def hired(count: int | None, address: str | None) -> Iterator[Workers]:
    """From a command's `--workers` and `--ray`."""
    count = None if count is None else whole_number("workers", count, 1, cores.MOST_WORKERS)
    if address is None:
        yield Workers(count, None)
    else:
        default = cores.available() if address == "local" else 1
        with cluster.connected(address, count or default) as ray:
            yield Workers(count, ray)


def _starting_here(
    work: Work[Task, Result], tasks: Sequence[Task], most: int
) -> Done[Task, Result]:
    for done, task in enumerate(tasks, 1):
        started = time.monotonic()
        yield task, work(task)
        left = len(tasks) - done
        if min(most, left) > 1 and (time.monotonic() - started) * left > SECONDS_WORTH_SHARING:
            yield from _in_processes(work, tasks[done:], min(most, left))
            return


_work_of_process: list[Work[Any, Any]] = []


def _adopt(work: Work[Any, Any], parent: int) -> None:
    def end_with_parent() -> None:
        """Or a worker of a killed command would keep its folders locked."""
        with suppress(psutil.NoSuchProcess):
            while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    _work_of_process.append(work)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _do_adopted(task: Any) -> Any:
    return _work_of_process[0](task)


def _in_processes(
    work: Work[Task, Result], tasks: Sequence[Task], workers: int
) -> Done[Task, Result]:
    """This process is one of the workers, which saves a process's memory."""
    # Unlike multiprocessing, loky neither forks nor runs the caller's script again.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        workers - 1, initializer=_adopt, initargs=(work, os.getpid()), env=ONE_THREAD
    )
    waiting, running = deque(tasks), dict[Future[Any], Task]()
    try:
        while waiting or running:
            # Enough to keep the others busy while this one works, and no more than their share.
            queued = min(3, max(1, (len(waiting) + len(running)) // workers)) * (workers - 1)
            while waiting and len(running) < queued:
                running[pool.submit(_do_adopted, waiting[0])] = waiting[0]
                waiting.popleft()
            if waiting:
                yield waiting[0], work(waiting.popleft())
            for future in wait(running, 0 if waiting else None, FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    except BrokenExecutor:
        raise ChildProcessError("a worker process died; the finished work is kept") from None
    finally:
        pool.shutdown(kill_workers=True)


def _do(work: Work[Task, Result], task: Task) -> Result:
    return work(task)


def _on_ray(
    ray: Any, work: Work[Task, Result], tasks: Sequence[Task], workers: int, cores_each: int
) -> Done[Task, Result]:
    largest = max(node["Resources"].get("CPU", 1) for node in ray.nodes() if node["Alive"])
    shared, remote = ray.put(work), ray.remote(num_cpus=min(cores_each, largest))(_do)
    waiting, running = iter(tasks), dict[Any, Task]()
    while True:
        running |= {remote.remote(shared, t): t for t in islice(waiting, workers - len(running))}
        if not running:
            return
        done = ray.wait(list(running))[0][0]
        yield running.pop(done), ray.get(done)
