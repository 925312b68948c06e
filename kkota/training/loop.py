"""The training loop."""

import copy
import shlex
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import cache, partial
from pathlib import Path
from typing import Any

from agents.model.hardware import checked_device, uses_bfloat16
from envs import BadInput
from envs.checks.errors import whole_number
from kkota import cluster, cores, files, terminal
from kkota.training import start
from kkota.training.config import Config
from kkota.training.curves import Curves
from kkota.training.folder import Checkpoint, Counters, RunFolder
from kkota.training.group import Group, ThreadGroup, WorkerLost, load_pool
from kkota.training.monitor import Monitor
from kkota.training.objects import Objects
from kkota.training.ray_group import RayGroup
from kkota.training.stopping import Stopped, held_signals

MOST_DEFAULT_THREADS = 4  # past this they mostly wait for the GIL; Ray's processes do not
MOST_LOSSES_IN_A_ROW = 5


def progress_of(config: Config, counters: Counters) -> float:
    by_steps = counters.steps / config.steps if config.steps else 0
    by_time = counters.seconds / 60 / config.minutes if config.minutes else 0
    return min(1, max(by_steps, by_time))


def train(
    game: str | None = None,
    *,
    config: str | Path | Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    resume: str | Path | None = None,
    rules: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
    **keys: Any,
) -> dict[str, Any]:
    """Train an agent, and return where it is and how far the run came.

    Other keywords are top-level config keys, as `minutes=2`. `settings` takes dotted ones.
    """
    objects = Objects()
    given = {key: value for key, value in {"game": game, **keys}.items() if value is not None}
    config, changes = objects.as_text(config), objects.as_text({**(settings or {}), **given})
    if workers is not None:
        on_cluster = ray not in (None, "local")
        workers = whole_number("workers", workers, 1, cores.MOST_WORKERS if on_cluster else 256)
        # Saved as the thread count, so that a plain --resume gives the same weights.
        changes |= {} if on_cluster else {"threads": workers}
    changes |= {f"rules.{key}": value for key, value in (rules or {}).items()}
    if resume is None:
        resolved = start.new_config(config, changes, objects)
    elif config is not None or (out is not None and Path(out).resolve() != Path(resume).resolve()):
        raise BadInput("a resumed run keeps its config and its folder: drop --config and --out")
    else:
        resolved = start.resumed_config(RunFolder(Path(resume)).read_config(), changes)
    device = checked_device(resolved.device if ray is None else "cpu")
    workers = workers or resolved.threads or min(cores.available(), MOST_DEFAULT_THREADS)
    pool = load_pool(resolved, objects)
    pools = [pool, *(copy.deepcopy(pool) for _ in range(workers - 1))]
    say = terminal.say if verbose else lambda text: None

    with ExitStack() as stack:
        make_group: Callable[[Checkpoint], Group] = partial(ThreadGroup, resolved, pools=pools)
        if ray is not None:
            connection = stack.enter_context(cluster.connected(ray, workers))
            make_group = partial(RayGroup, connection, resolved, pools=pools)
        signals = stack.enter_context(held_signals())
        stack.enter_context(cores.one_torch_thread())
        run = _open_folder(stack, resolved, out, resume)
        checkpoint = run.load(resolved, terminal.warn)
        if checkpoint is None:
            checkpoint = start.first_checkpoint(resolved, objects)
            run.write_config(resolved)
            run.save(resolved, checkpoint, checkpoint.network)
        elif progress_of(resolved, checkpoint.counters) == 1:
            say(f"{run.path} has already finished. --minutes or --steps sets a new total.")
            return _summary(run, resolved, checkpoint.counters, {})
        else:
            run.write_config(resolved)  # its budget may be new
        number_format = "bfloat16" if uses_bfloat16(resolved.precision, device) else "float32"
        say(f"Training {resolved.game} in {run.path} (workers: {workers}, {number_format}).")
        session = _Session(run, resolved, signals, stack.enter_context(terminal.progress(verbose)))
        counters, latest = session.run(checkpoint, make_group)
    if progress_of(resolved, counters) < 1:
        command = f"kkota train --resume {shlex.quote(str(run.path))}"
        raise Stopped(f"Saved at {counters.steps:,} steps. Go on with: {command}", signals[0])
    say(f"Finished after {counters.steps:,} steps. The agent is {run.agent_file}.")
    return _summary(run, resolved, counters, latest)


def _open_folder(
    stack: ExitStack, config: Config, out: str | Path | None, resume: str | Path | None
) -> RunFolder:
    def refuse_if_used() -> None:
        if resume is None and not files.is_unused(path):
            raise BadInput(f"{path} already exists: choose another --out, or --resume the run")

    path = Path(resume or out or files.new_folder("runs", config.game))
    refuse_if_used()
    stack.enter_context(files.owning(path))
    refuse_if_used()  # another process may have come and gone in between
    return RunFolder(path)


def _summary(
    run: RunFolder, config: Config, counters: Counters, latest: dict[str, float]
) -> dict[str, Any]:
    return {
        "out": str(run.path),
        "agent": str(run.agent_file),
        "game": config.game,
        "steps": counters.steps,
        "updates": counters.updates,
        "minutes": counters.seconds / 60,
        "latest": latest,
    }


class _Session:
    """One process's stretch of a run."""

    def __init__(
        self, run: RunFolder, config: Config, signals: list[int], show: terminal.Update
    ) -> None:
        self.folder, self.config, self.signals, self.show = run, config, signals, show
        self.losses_in_a_row = 0

    def run(
        self, checkpoint: Checkpoint, make_group: Callable[[Checkpoint], Group]
    ) -> tuple[Counters, dict[str, float]]:
        kept = f"The last good checkpoint of {self.folder.path} is kept"
        while True:
            try:
                with closing(make_group(checkpoint)) as group:
                    return checkpoint.counters, self._learn(group, checkpoint.counters)
            except files.WriteFailure as error:
                raise files.WriteFailure(f"{error}. {kept}: make room, then --resume") from error
            except FloatingPointError as error:
                raise FloatingPointError(f"{error}: try a lower learning rate. {kept}") from error
            except WorkerLost as error:
                self.losses_in_a_row += 1
                if self.losses_in_a_row > MOST_LOSSES_IN_A_ROW:
                    raise ConnectionError(f"workers keep being lost ({error}). {kept}") from error
                terminal.warn(f"A worker was lost ({error}). Going on from the last checkpoint.")
                reloaded = self.folder.load(self.config, terminal.warn)
                assert reloaded is not None  # a run saves one before its first update
                checkpoint = reloaded

    def _learn(self, group: Group, counters: Counters) -> dict[str, float]:
        config, folder = self.config, self.folder
        folder.forget_after(counters.steps)
        curves = Curves(folder.path, counters.curve_bytes)
        monitor = Monitor(config, curves, counters)
        monitor.against_rule(group.agent(), games=8)  # compile before the clock starts
        started = time.monotonic() - counters.seconds
        saved_at = agent_saved_at = counters.seconds
        last = bool(self.signals)
        while not last:
            reports = group.update(counters.updates, progress_of(config, counters))
            counters.updates += 1
            counters.steps += sum(report.frames for report in reports)
            counters.seconds = time.monotonic() - started
            last = progress_of(config, counters) == 1 or bool(self.signals)
            agent = cache(group.agent)  # gathered only if wanted, and then once
            monitor.record(
                reports, counters, agent() if monitor.wants_network(counters, last) else None
            )
            self.show(progress_of(config, counters), monitor.line(counters))
            if last or counters.seconds - saved_at >= config.checkpoint_seconds:
                counters.curve_bytes = curves.length
                folder.save(
                    config,
                    Checkpoint(group.network(), group.optimiser_state(), counters),
                    agent(),
                )
                saved_at = agent_saved_at = counters.seconds
                self.losses_in_a_row = 0
            elif counters.seconds - agent_saved_at >= max(5, counters.seconds / 3):
                folder.save_agent(config, agent(), counters)  # early rungs for the ladder
                agent_saved_at = counters.seconds
        return monitor.latest
