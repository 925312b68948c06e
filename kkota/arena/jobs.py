"""Running a job's chunks: here, on this machine's cores, or on Ray. The results are the same."""

import json
import shlex
import time
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any, NamedTuple, Protocol

from agents.player import Array
from envs.errors import whole_number
from kkota import cluster, cores, files, terminal
from kkota.arena.duplicate import AgentFailure
from kkota.arena.entrants import Entrant
from kkota.arena.store import FAILURE, Store

SECONDS_WORTH_SHARING = 8  # a worker process takes a few seconds to start
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Task(NamedTuple):
    entrants: tuple[int, ...]  # by controller
    chunk: int
    deals: int


class Job(Protocol):
    @property
    def entrants(self) -> Sequence[Entrant]: ...

    def play(self, task: Task) -> dict[str, Array]: ...


Done = Generator[tuple[Task, dict[str, Array] | AgentFailure], None, None]


def key_of(job: Job, task: Task) -> object:
    """It names the agents' files by hash, so a chunk of an agent that has changed is not reused."""
    return task, [job.entrants[index].player.digest for index in task.entrants]


def plan_of(job: Job, facts: dict[str, Any], **more: Any) -> dict[str, Any]:
    """What must be the same for an unfinished job to go on."""
    plan = {key: facts[key] for key in ("game", "all_rules", "seed", "deals", "versions")}
    return plan | {"agents": [[one.name, one.source] for one in job.entrants]} | more


def checked_workers(workers: int | None) -> int | None:
    return None if workers is None else whole_number("workers", workers, 1, cores.MOST_WORKERS)


def _play(job: Job, task: Task) -> dict[str, Array] | AgentFailure:
    """A failure is returned, not raised, so that it comes through any executor as it is."""
    try:
        with cores.one_torch_thread():
            return job.play(task)
    except AgentFailure as failure:
        name = job.entrants[task.entrants[failure.controller]].name
        named = AgentFailure(f"the agent {name!r} {failure}", failure.controller, failure.record)
        named.__cause__ = failure.__cause__
        return named


_job_of_process: list[Job] = []


def _adopt(job: Job) -> None:
    _job_of_process.append(job)


def _play_adopted(task: Task) -> dict[str, Array] | AgentFailure:
    return _play(_job_of_process[0], task)


def _in_processes(job: Job, tasks: Sequence[Task], workers: int) -> Done:
    """This process is one of the workers, which saves a process's memory."""
    # Unlike multiprocessing, loky neither forks nor runs the caller's script again.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers - 1, initializer=_adopt, initargs=(job,), env=ONE_THREAD)
    waiting, running = deque(tasks), dict[Future[Any], Task]()
    try:
        while waiting or running:
            # Enough to keep the others busy while this one plays, and no more than their share.
            queued = min(3, max(1, (len(waiting) + len(running)) // workers)) * (workers - 1)
            while waiting and len(running) < queued:
                running[pool.submit(_play_adopted, waiting[0])] = waiting[0]
                waiting.popleft()
            if waiting:
                yield waiting[0], _play(job, waiting.popleft())
            for future in wait(running, 0 if waiting else None, FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    except BrokenExecutor:
        raise ChildProcessError("a worker process died; the finished chunks are kept") from None
    finally:
        pool.shutdown(kill_workers=True)


def _on_ray(ray: Any, job: Job, tasks: Sequence[Task], workers: int) -> Done:
    shared, remote = ray.put(job), ray.remote(num_cpus=1)(_play)
    waiting, running = iter(tasks), dict[Any, Task]()
    while True:
        running |= {remote.remote(shared, t): t for t in islice(waiting, workers - len(running))}
        if not running:
            return
        done = ray.wait(list(running))[0][0]
        yield running.pop(done), ray.get(done)


def _locally(job: Job, tasks: Sequence[Task], workers: int | None) -> Done:
    """Left to choose, start here, and bring in the other cores once the rest looks long."""
    if workers is not None and min(workers, len(tasks)) > 1:
        yield from _in_processes(job, tasks, min(workers, len(tasks)))
        return
    may_share = workers is None and not any(entrant.is_live_object for entrant in job.entrants)
    available = cores.available() if may_share else 1
    for done, task in enumerate(tasks, 1):
        started = time.monotonic()
        yield task, _play(job, task)
        left = len(tasks) - done
        if min(available, left) > 1 and (time.monotonic() - started) * left > SECONDS_WORTH_SHARING:
            yield from _in_processes(job, tasks[done:], min(available, left))
            return


def complete(
    job: Job,
    by_chunk: Sequence[Sequence[Task]],
    store: Store,
    workers: int | None,
    ray: Any,
    verbose: bool,
) -> None:
    """Play each task that the store lacks. `ray` is the connected module, or None."""
    tasks = [task for chunk in by_chunk for task in chunk]
    missing = [task for task in tasks if not store.has(key_of(job, task))]
    if verbose and len(missing) < len(tasks):
        terminal.say(f"Going on: {len(tasks) - len(missing)} of {len(tasks)} chunks were finished.")
    if ray is None:
        finishing = _locally(job, missing, workers)
    else:
        finishing = _on_ray(ray, job, missing, workers or int(ray.cluster_resources()["CPU"]))
    try:
        with terminal.progress(verbose) as show, closing(finishing):
            for done, (task, result) in enumerate(finishing, len(tasks) - len(missing) + 1):
                if isinstance(result, AgentFailure):
                    raise _with_deal_saved(result, store) from result.__cause__
                store.put(key_of(job, task), result)
                show(done / len(tasks), f"{done:,} of {len(tasks):,} chunks of deals")
    except KeyboardInterrupt:
        hint = f" To go on, repeat the command with --out {shlex.quote(str(store.folder))}"
        raise KeyboardInterrupt("Interrupted." + hint * store.kept) from None


def connect(stack: ExitStack, address: str | None, workers: int | None) -> Any:
    if address is None:
        return None
    default = cores.available() if address == "local" else 1
    return stack.enter_context(cluster.connected(address, workers or default))


def _with_deal_saved(failure: AgentFailure, store: Store) -> AgentFailure:
    if not store.kept:
        return failure
    path = store.folder / FAILURE
    files.write_atomically(
        path, json.dumps(failure.record | {"note": str(failure)}, indent=1) + "\n"
    )
    message = f"{failure}. See the deal with: kkota replay {shlex.quote(str(path))}"
    return AgentFailure(message, failure.controller, failure.record)
