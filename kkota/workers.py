"""Spreading tasks over this machine's cores, or over Ray."""

import os
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import psutil

from agents.outside.child import ONE_THREAD
from envs.checks.errors import whole_number
from envs.checks.tracebacks import describe_exception
from kkota import cluster, cores

SECONDS_WORTH_SHARING = 8  # a worker process takes a few seconds to start

Task = TypeVar("Task")
Result = TypeVar("Result")
Work = Callable[[Task], Result]
Done = Generator[tuple[Task, Result], None, None]  # in the order that they end


@dataclass(frozen=True)
class WorkerPool:
    count: int | None  # None takes the cores once the work looks long
    ray: Any  # the connected module, or None

    def cores(self) -> int:
        return cores.available() if self.ray is None else int(self.ray.cluster_resources()["CPU"])

    def spread(
        self,
        work: Work[Task, Result],
        tasks: Iterable[Task],
        count: int,
        portable: bool = True,
        cores_each: int = 1,
    ) -> Done[Task, Result]:
        """`count` is about how many tasks there are.

        Work that is not `portable` leaves this process only if workers were asked for.
        """
        waiting = iter(tasks)
        if self.ray is not None:
            return _on_ray(self.ray, work, waiting, self.count or self.cores(), cores_each)
        if self.count is not None and min(self.count, count) > 1:
            return _in_processes(work, waiting, count, min(self.count, count))
        return _starting_here(work, waiting, count, self.count or (self.cores() if portable else 1))


@contextmanager
def worker_pool(count: int | None, address: str | None) -> Iterator[WorkerPool]:
    """From a command's `--workers` and `--ray`."""
    count = None if count is None else whole_number("workers", count, 1, cores.MOST_WORKERS)
    if address is None:
        yield WorkerPool(count, None)
    else:
        default = cores.available() if address == "local" else 1
        with cluster.connected(address, count or default) as ray:
            yield WorkerPool(count, ray)


def _starting_here(
    work: Work[Task, Result], tasks: Iterator[Task], count: int, most: int
) -> Done[Task, Result]:
    for done, task in enumerate(tasks, 1):
        started = time.monotonic()
        yield task, work(task)
        left = count - done
        if min(most, left) > 1 and (time.monotonic() - started) * left > SECONDS_WORTH_SHARING:
            yield from _in_processes(work, tasks, left, min(most, left))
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
    work: Work[Task, Result], tasks: Iterator[Task], left: int, workers: int
) -> Done[Task, Result]:
    """This process is one of the workers, which saves a process's memory."""
    # Unlike multiprocessing, loky neither forks nor runs the caller's script again.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        workers - 1, initializer=_adopt, initargs=(work, os.getpid()), env=ONE_THREAD
    )
    running: dict[Future[Any], Task] = {}
    try:
        while True:
            # Enough to keep the others busy while this one works, and no more than their share.
            room = min(3, max(1, left // workers)) * (workers - 1) - len(running)
            running |= {pool.submit(_do_adopted, t): t for t in islice(tasks, max(0, room))}
            own = list(islice(tasks, 1))
            if not own and not running:
                return
            yield from ((task, work(task)) for task in own)
            done = wait(running, 0 if own else None, FIRST_COMPLETED).done
            yield from ((running.pop(future), future.result()) for future in done)
            left -= len(own) + len(done)
    except BrokenExecutor:
        raise ChildProcessError("a worker process died; the finished work is kept") from None
    finally:
        pool.shutdown(kill_workers=True)


def _do(work: Work[Task, Result], task: Task) -> Result:
    return work(task)


def _on_ray(
    ray: Any, work: Work[Task, Result], waiting: Iterator[Task], workers: int, cores_each: int
) -> Done[Task, Result]:
    largest = max(node["Resources"].get("CPU", 1) for node in ray.nodes() if node["Alive"])
    shared, remote = ray.put(work), ray.remote(num_cpus=min(cores_each, largest))(_do)
    running: dict[Any, Task] = {}
    while True:
        running |= {remote.remote(shared, t): t for t in islice(waiting, workers - len(running))}
        if not running:
            return
        done = cluster.next_done(ray, list(running), {"CPU": 1})
        try:
            result = ray.get(done)
        except ray.exceptions.RayError as error:
            cause = describe_exception(getattr(error, "cause", None) or error)
            raise ChildProcessError(
                f"a Ray worker failed ({cause}); the finished work is kept"
            ) from None
        yield running.pop(done), result
