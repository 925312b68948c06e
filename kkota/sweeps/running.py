"""`kkota.sweep`: train every run, then compare the settings."""

import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, closing, nullcontext
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from agents.network.hardware import checked_device
from envs import BadInput
from envs.checks.errors import whole_number
from envs.checks.textfiles import open_text
from kkota import files, terminal
from kkota.arena import store
from kkota.arena.entrants import checked_deals
from kkota.sweeps.comparing import compare
from kkota.sweeps.plan import MOST_SEEDS, PLAN, Plan, Run, check_folder, checked_vary, read_plan
from kkota.sweeps.report import report_of
from kkota.training import start
from kkota.training.config import changed, find, read_values
from kkota.training.dataset import source_of
from kkota.training.folder import CONFIG_FILE
from kkota.training.loop import Stopped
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
    base = Plan(dict(values or {}), {}, SEEDS, DEALS) if resume is None else read_plan(Path(resume))
    plan = replace(
        base,
        shared=changed(base.shared, changes),
        vary=base.vary | vary,
        seeds=whole_number("seeds", base.seeds if seeds is None else seeds, 1, MOST_SEEDS),
        deals=checked_deals(base.deals if deals is None else deals),
    )
    grid = plan.settings()
    runs = [run for of_seed in zip(*(one.runs for one in grid), strict=True) for run in of_seed]
    if resume is not None:
        _require_naming(Path(resume), runs, {*vary, *_dotted_keys(changes)})
    for setting in grid:
        _try_out(setting.runs[0])
    threads = max(run.config.threads for run in runs)
    with ExitStack() as stack:
        pool = stack.enter_context(worker_pool(workers, ray))
        folder = Path(resume or out or files.new_folder("sweeps", runs[0].config.game))
        check_folder(folder, grid)
        stack.enter_context(files.owning(folder))
        plan.write(folder)
        count = pool.count or max(1, pool.cores() // threads)
        _train_all(folder, runs, WorkerPool(count, pool.ray), threads, verbose)
        comparison = compare(folder, grid, plan.deals, verbose, workers=workers, ray=ray)
        results = {"format": store.FORMAT, **asdict(comparison)}
        report = report_of(comparison, plan.command())
        store.write_results(folder, results, report.files())
    if verbose:
        report.print(folder)
    return results | {"out": str(folder)}


def _dotted_keys(changes: Mapping[str, Any]) -> Iterator[str]:
    for key, value in changes.items():
        inner = value if isinstance(value, Mapping) else ()
        yield from (key.lower(), *(f"{key}.{name}".lower() for name in inner))


def _require_naming(folder: Path, runs: Sequence[Run], given: set[str]) -> None:
    for run in runs:
        for role, name in run.config.users_parts().items():
            if (key := start.dotted_key(role)) not in given:
                raise BadInput(
                    f"the sweep {folder} needs the {role} {name}, and opening a file runs no code."
                    f" If you trust it, give its --set or --vary of {key} again"
                )


def _try_out(run: Run) -> None:
    """So that a fault in the last setting does not wait for the others' training."""
    checked_device(run.config.device)
    part = start.load_ingredients(run.config, run.objects).network_part
    start.first_checkpoint(run.config, run.objects, part)
    if run.config.imitate is not None:
        with open_text(source_of(run.config.imitate)[0]):
            pass


def _train_all(
    folder: Path, runs: Sequence[Run], pool: WorkerPool, threads: int, verbose: bool
) -> None:
    finishing = pool.spread(
        partial(_train, folder.resolve(), Path.cwd()), runs, len(runs), cores_each=threads
    )
    try:
        with terminal.progress(verbose) as show, closing(finishing):
            show(0, f"0 of {len(runs)} runs, {pool.count} at a time, in {folder}")
            for done, (_, failure) in enumerate(finishing, 1):
                if failure is not None:
                    raise failure
                show(done / len(runs), f"{done} of {len(runs)} runs")
    except KeyboardInterrupt as stop:
        message = f"Interrupted. To go on, repeat the command with --out {terminal.quoted(folder)}"
        raise Stopped(message, getattr(stop, "signal_number", signal.SIGINT)) from None


def _train(folder: Path, home: Path, run: Run) -> BaseException | None:
    """A failure is returned, not raised, so that it comes through any executor as it is."""
    if not (folder / PLAN).is_file():
        return BadInput(f"a Ray node cannot see {folder}: give an --out that all nodes share")
    path = folder / run.folder
    try:
        with chdir(home) if home.is_dir() else nullcontext():
            train_run(run.config, run.objects, path, (path / CONFIG_FILE).is_file())
    except (BadInput, OSError, FloatingPointError, Stopped) as error:
        return error
    return None
