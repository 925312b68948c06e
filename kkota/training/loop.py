"""The training loop, which holds Ctrl-C and SIGTERM back until the run can be saved."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache

from agents.network.part import PartFailure
from kkota import files, terminal
from kkota.training.callback import Callback, call_back
from kkota.training.config import Config
from kkota.training.curves import Curves
from kkota.training.dataset import Dataset
from kkota.training.folder import Checkpoint, Counters, RunFolder
from kkota.training.group import Group, WorkerLost
from kkota.training.monitor import Monitor

MOST_LOSSES_IN_A_ROW = 5


class Stopped(KeyboardInterrupt):
    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.signal_number, self.status = signal_number, 128 + signal_number

    def __reduce__(self) -> tuple[type, tuple[str, int]]:
        return Stopped, (str(self), self.signal_number)


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Yields the list of signals received. A third one interrupts at once."""
    received: list[int] = []

    def note(number: int, frame: object) -> None:
        received.append(number)
        if len(received) > 2:  # `make` and `timeout` can each deliver one signal twice
            raise KeyboardInterrupt

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler if handler is not None else signal.SIG_DFL)


def progress_of(config: Config, counters: Counters) -> float:
    by_steps = counters.steps / config.steps if config.steps else 0
    by_time = counters.seconds / 60 / config.minutes if config.minutes else 0
    return min(1, max(by_steps, by_time))


@dataclass
class TrainingLoop:
    """Updates until the budget is spent or a signal comes, and recovers from lost workers."""

    folder: RunFolder
    config: Config
    dataset: Dataset | None
    signals: list[int]
    show: terminal.Update
    resume_command: str
    callback: Callback | None = None
    losses_in_a_row: int = 0

    def run(
        self, checkpoint: Checkpoint, make_group: Callable[[Checkpoint], Group]
    ) -> tuple[Counters, dict[str, float]]:
        kept = f"The last good checkpoint of {self.folder.name} is kept"
        while True:
            try:
                with closing(make_group(checkpoint)) as group:
                    return checkpoint.counters, self._learn(group, checkpoint.counters)
            except files.WriteFailure as error:
                raise files.WriteFailure(f"{error}. {kept}: make room, then --resume") from error
            except FloatingPointError as error:
                raise FloatingPointError(f"{error}: try a lower learning rate. {kept}") from error
            except PartFailure as error:
                error.args = (f"{error}. {kept}. Once that is mended: {self.resume_command}",)
                raise
            except WorkerLost as error:
                self.losses_in_a_row += 1
                if self.losses_in_a_row > MOST_LOSSES_IN_A_ROW:
                    raise ConnectionError(f"workers keep being lost ({error}). {kept}") from error
                terminal.warn(f"A worker was lost ({error}). Going on from the last checkpoint.")
                part = checkpoint.network.part
                reloaded = self.folder.load(
                    self.config, terminal.warn, None if part.built_in else part
                )
                assert reloaded is not None  # a run saves one before its first update
                reloaded.network.trained_rules = checkpoint.network.trained_rules
                checkpoint = reloaded

    def _learn(self, group: Group, counters: Counters) -> dict[str, float]:
        config, folder = self.config, self.folder
        folder.forget_after(counters.steps)
        curves = Curves(folder.path, counters.curve_bytes)
        monitor = Monitor(config, curves, counters, self.dataset)
        monitor.start(counters, group.agent())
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
            monitor.record(reports, counters, agent, last)
            self.show(progress_of(config, counters), monitor.line(counters))
            failure = None
            if self.callback:
                try:
                    last |= not call_back(self.callback, config, counters, monitor, agent())
                except Exception as error:  # the run is saved first
                    failure, last = error, True
                started = time.monotonic() - counters.seconds  # its time is no training
            if last or counters.seconds - saved_at >= config.checkpoint_seconds:
                counters.curve_bytes = curves.length
                folder.save(config, group.checkpoint(counters), agent())
                saved_at = agent_saved_at = counters.seconds
                self.losses_in_a_row = 0
            elif counters.seconds - agent_saved_at >= max(5, counters.seconds / 3):
                folder.save_agent(config, agent(), counters)  # early rungs for the ladder
                agent_saved_at = counters.seconds
            if failure:
                raise failure
        return monitor.latest
