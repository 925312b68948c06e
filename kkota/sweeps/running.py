"""`kkota.sweep`: train every run, then compare the settings."""

import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, chdir, closing, nullcontext
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from agents.network.hardware import checked_device
from envs import BadInput
from envs.checks.errors import whole_number
from kkota import files, terminal
from kkota.arena import store
from kkota.arena.entrants import checked_deals
from kkota.sweeps.comparing import compare
from kkota.sweeps.continuing import continued, refuse_less, require_naming
from kkota.sweeps.plan import (
    MOST_SEEDS,
    PLAN,
    Plan,
    Run,
    Setting,
    check_folder,
    checked_vary,
    has_trained,
    read_plan,
)
from kkota.sweeps.report import report_of
from kkota.training import pins, start
from kkota.training.config import changed, find, read_values
from kkota.training.folder import PINS, RunFolder
from kkota.training.loop import Stopped
from kkota.training.pins import Hashes, Pins
from kkota.training.places import Places
from kkota.training.run import train_run
from kkota.workers import WorkerPool, worker_pool

SEEDS, DEALS = 5, 2000


def sweep(
    game: str | None = None,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: int | None = None,
    deals: int | None = None,
    config: start.ConfigSource = None,
    out: str | Path | None = None,
    resume: str | Path | None = None,
    rules: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
    **keys: Any,
) -> store.Results:
    """Train several settings with several seeds each, and compare them.

    The arguments that are not listed here are as in :func:`train`, and apply to every run.

    Args:
        vary: A list of values for each dotted config key. Every combination is trained.
        seeds: The runs of each setting. The default is 5.
        deals: The deals in each final match. The default is 2,000.
        out: The sweep's folder. The default is a new one in ``sweeps/``.
        resume: The folder of a sweep to go on with. It may gain values and seeds.
        workers: How many runs train at once. By default, they fill the cores.

    Returns:
        What the sweep's ``results.json`` holds, and its folder as ``"out"``.
    """
    if resume is not None and (config is not None or Path(out or resume) != Path(resume)):
        raise BadInput("a resumed sweep keeps its config and its folder: drop --config and --out")
    changes = start.dotted_changes({"game": game, **keys}, settings, rules)
    vary = checked_vary(vary or {})
    values = read_values(find(config)) if isinstance(config, str | Path) else config
    place = Path(resume or out or "")
    is_earlier = resume is not None or (out is not None and (place / PLAN).is_file())
    earlier, pinned = (read_plan(place), Pins.read(place)) if is_earlier else (None, Pins())
    places = pinned.places(place) if earlier else Places()
    plan = Plan(changed(values or {}, changes), vary, SEEDS, DEALS)
    if earlier:
        plan = continued(place, earlier, plan, places, resume is not None)
    plan = replace(
        plan,
        seeds=whole_number("seeds", plan.seeds if seeds is None else seeds, 1, MOST_SEEDS),
        deals=checked_deals(plan.deals if deals is None else deals),
    ).with_defaults(places)
    grid = plan.settings(places)
    runs = [run for of_seed in zip(*(one.runs for one in grid), strict=True) for run in of_seed]
    require_naming(place, plan, runs)
    threads = max(run.config.threads for run in runs)
    with ExitStack() as stack:
        tried = [_try_out(setting.runs[0]) for setting in grid]
        pool = stack.enter_context(worker_pool(workers, ray))
        folder = Path(resume or out or files.new_folder("sweeps", runs[0].config.game))
        check_folder(folder, grid)
        stack.enter_context(files.owning(folder))
        refuse_less(folder, plan, grid)
        _pin(folder, pinned, grid, tried)
        plan.write(folder)
        pins.keep_copies({k: v for one in tried for k, v in one.copies.items()}, places, folder)
        count = pool.count or max(1, pool.cores() // threads)
        with pinned.holding(
            folder, lambda: {k: v for one in tried for k, v in one.later().items()}
        ):
            failure = _train_all(
                folder, runs, pinned, WorkerPool(count, pool.ray), threads, verbose
            )
        if failure:
            raise failure
        comparison = compare(folder, grid, plan.deals, verbose, workers=workers, ray=ray)
        results = {"format": store.FORMAT, **asdict(comparison)}
        report = report_of(comparison, plan.command())
        store.write_results(folder, results, report.files())
    if verbose:
        report.print(folder)
    return results | {"out": str(folder)}


class Tried(NamedTuple):
    """What a setting trains with."""

    hashes: Hashes
    later: Callable[[], Hashes]  # those that training may change
    copies: dict[str, bytes]


def _of_setting(run: Run, hashes: Hashes) -> Hashes:
    whose = f"for {run.label}, " * ("=" in run.label)
    return {whose + key: value for key, value in hashes.items()}


def _try_out(run: Run) -> Tried:
    """So that a fault in the last setting does not wait for the others' training."""
    config, objects = run.config, run.objects
    checked_device(config.device)
    with closing(start.load_ingredients(config, objects)) as loaded:
        copies = pins.agents_of_runs(config, objects, *filter(None, [config.start_from]))
        hashes = pins.file_hashes(config, loaded) | pins.start_hashes(config, objects)
        behaviour = partial(pins.behaviour_hashes, config, objects, loaded)
        hashes |= behaviour()
        start.first_checkpoint(config, objects, loaded.network_part)
    return Tried(_of_setting(run, hashes), lambda: _of_setting(run, behaviour(True)), copies)


def _pin(folder: Path, pinned: Pins, grid: Sequence[Setting], tried: Sequence[Tried]) -> None:
    """A setting that has not trained yet starts afresh, since its code may have been mended."""
    advice = f"choose another --out. If it trains the same, delete {folder / PINS}"
    if not (folder / PINS).exists():
        for file in folder.glob(f"runs/*/*/{PINS}"):
            file.unlink()
    if any((folder / pins.COPIES).glob("*")):
        advice += ". With --resume, other runs' agents stay as they were"
    for setting, (hashes, *_) in zip(grid, tried, strict=True):
        if any(map(has_trained, (folder / setting.runs[0].folder).parent.glob("*"))):
            pinned.refuse_changes(hashes, folder, advice)
        else:
            pinned.hashes |= hashes
        pinned.hashes = hashes | pinned.hashes
    lines = (pins.outdated_copies(s.runs[0].config, s.runs[0].objects.places) for s in grid)
    for line in dict.fromkeys(chain(*lines)):
        terminal.warn(line)


def _train_all(
    folder: Path, runs: Sequence[Run], pinned: Pins, pool: WorkerPool, threads: int, verbose: bool
) -> BaseException | None:
    """The first failure. It is not raised here, since a sweep's pins outlast it."""
    train = partial(_train, folder.resolve(), Path.cwd(), pinned)
    finishing = pool.spread(train, runs, len(runs), cores_each=threads)
    try:
        with terminal.progress(verbose) as show, closing(finishing):
            show(0, f"0 of {len(runs)} runs, {pool.count} at a time, in {folder}")
            for done, (_, failure) in enumerate(finishing, 1):
                if isinstance(failure, Stopped):
                    raise failure
                if failure is not None:
                    return failure
                show(done / len(runs), f"{done} of {len(runs)} runs")
    except KeyboardInterrupt as stop:
        message = f"Interrupted. To go on, repeat the command with --out {terminal.quoted(folder)}"
        raise Stopped(message, getattr(stop, "signal_number", signal.SIGINT)) from None
    return None


def _train(folder: Path, home: Path, pinned: Pins, run: Run) -> BaseException | None:
    """A failure is returned, not raised, so that it comes through any executor as it is."""
    if not (folder / PLAN).is_file():
        return BadInput(f"a Ray node cannot see {folder}: give an --out that all nodes share")
    path = folder / run.folder

    def check(hashes: Hashes) -> None:
        pinned.refuse_changes(_of_setting(run, hashes), folder, "choose another --out")

    try:
        with chdir(home) if home.is_dir() else nullcontext():
            if not (resume := has_trained(path)) and path.is_dir():
                RunFolder(path).clear()
            train_run(run.config, run.objects, path, resume, of_sweep=check)
    except (BadInput, OSError, FloatingPointError, Stopped) as error:
        return error
    return None
