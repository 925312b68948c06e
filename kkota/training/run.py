"""`kkota.train`: from its arguments to a run."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from agents.learning.worker import Setup
from agents.naming.kinds import AGENT_FILE
from agents.network.hardware import check_bfloat16, checked_device, uses_bfloat16
from envs import BadInput
from envs.checks.errors import brief, whole_number, within_memory
from kkota import cluster, cores, files, terminal
from kkota.training import pins, start
from kkota.training.callback import Callback
from kkota.training.config import Config
from kkota.training.dataset import opened_dataset, with_rules_of
from kkota.training.folder import PINS, Counters, RunFolder
from kkota.training.group import Group
from kkota.training.local_group import LocalGroup
from kkota.training.loop import Stopped, TrainingLoop, held_signals, progress_of
from kkota.training.objects import Objects
from kkota.training.pins import Pins
from kkota.training.places import with_parts
from kkota.training.ray_group import RayGroup

COPIES_OF_WEIGHTS = 8  # with the gradient, the optimiser's state and a checkpoint, at the least
LEAST_BYTES_A_DEAL = 30_000
MOST_DEFAULT_THREADS = 4  # past this, a default update is too small to share out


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
    callback: Callback | None = None,
    **keys: Any,
) -> dict[str, Any]:
    """Train an agent by self-play, by imitation, or by distilling another agent.

    Args:
        game: The game's name, unless the config or the resumed run gives it.
        config: A TOML file, the name of a shipped config, or a dict of config keys.
        out: The run's folder. The default is a new one in ``runs/``.
        resume: The folder of a run to go on with.
        rules: The game's options that are not at their defaults.
        settings: Dotted config keys, such as ``{"ppo.entropy": 0.05}``.
        workers: How many workers learn together. The default is the config's ``threads``.
        ray: ``"local"`` or a cluster's address, to run the workers on Ray.
        verbose: Whether to print the progress.
        callback: Called after each update, with a :class:`Progress`. It may return a dict of
            numbers for the curves, or ``False`` to save the run and stop.
        **keys: Top-level config keys, such as ``minutes=2``. ``trunk``, ``model``, ``algorithm``
            and ``reward`` take a name, or the class or function itself.

    Returns:
        A dict with the run's folder as ``"out"``, its saved ``"agent"``, its ``"game"``, its
        ``"steps"``, ``"updates"`` and ``"minutes"`` so far, and its curves' ``"latest"`` values.
    """
    if callback is not None and not callable(callback):
        raise BadInput(f"callback must be a function, not {brief(callback)}")
    objects = Objects()
    if resume is not None:
        resume, named = with_parts(resume)
        keys = named | keys
    config = objects.as_text(config)
    changes = objects.as_text(start.dotted_changes({"game": game, **keys}, settings, rules))
    if workers is not None:
        on_cluster = ray not in (None, "local")
        workers = whole_number("workers", workers, 1, cores.MOST_WORKERS if on_cluster else 256)
        # Saved as the thread count, so that a plain --resume gives the same weights.
        changes |= {} if on_cluster else {"threads": workers}
    if resume is None:
        resolved = start.new_config(config, changes, objects)
        _refuse_if_used(out)
    elif config is not None or (out is not None and Path(out).resolve() != Path(resume).resolve()):
        raise BadInput("a resumed run keeps its config and its folder: drop --config and --out")
    else:
        saved = RunFolder(Path(resume)).read_config()
        objects.places = Pins.read(Path(resume)).places(Path(resume))
        resolved = start.resumed_config(Path(resume), saved, changes, objects)
        for line in pins.outdated_copies(resolved, objects.places):
            terminal.warn(line)
    where = resume or out, resume is not None, workers, ray
    return train_run(resolved, objects, *where, verbose, callback=callback)


def train_run(
    config: Config,
    objects: Objects,
    out: str | Path | None,
    resume: bool,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
    of_sweep: Callable[[pins.Hashes], None] | None = None,
    callback: Callback | None = None,
) -> dict[str, Any]:
    """A sweep keeps copies and judges behaviour for all its runs. `of_sweep` checks their files."""
    device = checked_device(config.device if ray is None else "cpu")
    workers = workers or config.threads or min(cores.available(), MOST_DEFAULT_THREADS)
    if config.device.startswith("mps"):
        workers = 1  # its threads are not safe
    say = terminal.say if verbose else lambda text: None

    with ExitStack() as stack:
        sizes = ", ".join(f"network.{k}={getattr(config.network, k)}" for k in ("width", "layers"))
        stack.enter_context(
            within_memory(f"update.deals={config.update.deals} with {sizes}: lower them")
        )
        stack.enter_context(cores.one_torch_thread())
        ingredients = stack.enter_context(closing(start.load_ingredients(config, objects)))
        copies = {} if of_sweep else pins.agents_of_runs(config, objects)
        hashes = pins.file_hashes(config, ingredients)
        afterwards: Callable[[], pins.Hashes] = dict
        if of_sweep:
            of_sweep(hashes | pins.start_hashes(config, objects))
        else:
            hashes |= pins.behaviour_hashes(config, objects, ingredients)
            afterwards = partial(pins.behaviour_hashes, config, objects, ingredients, True)
        setup, part, dataset = ingredients.setup, ingredients.network_part, None
        if config.imitate is not None:
            here = {"imitate": objects.places.original("imitate", config.imitate)}
            dataset = stack.enter_context(opened_dataset(config.model_copy(update=here), verbose))
            config = with_rules_of(dataset, config)
        first = cache(partial(start.first_checkpoint, config, objects, part, dataset))
        if not resume:
            # A fault in the network, or a size that cannot fit, shows before anything is written.
            weights = sum(value.nbytes for value in first().network.parameters())
            least = COPIES_OF_WEIGHTS * weights + LEAST_BYTES_A_DEAL * config.update.deals
            np.empty(0 if ray else least, np.uint8)
            if config.precision == "bfloat16" and not ray:
                check_bfloat16(first().network, device)
        in_processes = workers > 1 and _suits_processes(config, objects, setup)
        make_group: Callable[..., Group] = partial(LocalGroup, in_processes)
        if ray is not None:
            make_group = partial(RayGroup, stack.enter_context(cluster.connected(ray, workers)))
        signals = stack.enter_context(held_signals())
        run = _open_folder(stack, config, out, resume)
        pinned = Pins.read(run.path) if resume else Pins(str(objects.places.home))
        advice = f"use --start-from for a new run. If it trains the same, delete {run.name / PINS}"
        pinned.refuse_changes(hashes, run.name, advice)
        saved = run.load(config, terminal.warn, part)
        digest = dataset.digest if dataset else None
        checkpoint = saved or first()
        checkpoint.network.logit_scale = float(getattr(setup.algorithm.code, "logit_scale", 1))
        if saved is None:
            checkpoint.counters.imitated = digest
            run.write_config(config)
            run.save(config, checkpoint, checkpoint.network)
        elif checkpoint.counters.imitated != digest:
            raise BadInput(f"the deals of {config.imitate} have changed: use --start-from {out}")
        elif progress_of(config, checkpoint.counters) == 1:
            if not run.has_agent_of(checkpoint.counters.steps):
                terminal.warn(f"{run.name / AGENT_FILE} was missing or damaged, and is made again.")
                run.save_agent(config, checkpoint.agent(), checkpoint.counters)
            say(f"{run.name} has already finished. --minutes or --steps sets a new total.")
            return _summary(run, config, checkpoint.counters, {})
        else:
            run.write_config(config)  # its budget may be new
        if copies:
            pins.keep_copies(copies, objects.places, run.path)
        pinned.hashes = hashes | pinned.hashes
        stack.enter_context(pinned.holding(run.path, afterwards))
        network, rule_sets = checkpoint.network, (dataset or config).rule_sets
        seen = network.game, rule_sets, config.drop_history > 0
        network.trained_rules = network.trained_rules.including(*seen)
        number_format = "bfloat16" if uses_bfloat16(config.precision, device) else "float32"
        say(f"Training {config.game} in {run.name} (workers: {workers}, {number_format}).")
        show = stack.enter_context(terminal.progress(verbose))
        command = run.resume_command(config, objects.places)
        loop = TrainingLoop(run, config, dataset, signals, show, command, callback)
        counters, latest = loop.run(checkpoint, lambda at: make_group(setup, at, workers, dataset))
    ending = f"Finished after {counters.steps:,} steps. The agent is {run.name / AGENT_FILE}."
    if progress_of(config, counters) < 1:
        ending = f"Saved at {counters.steps:,} steps. Go on with: {command}"
        if signals:
            raise Stopped(ending, signals[0])
    say(ending)
    return _summary(run, config, counters, latest)


def _suits_processes(config: Config, objects: Objects, setup: Setup) -> bool:
    """They do not wait for the GIL, but take seconds to start, and get only copies of objects."""
    portable = not objects and all(player.portable for player in setup.players)
    return config.device == "cpu" and portable and not config.is_short


def _refuse_if_used(out: str | Path | None) -> None:
    if out is not None and not files.is_unused(Path(out)):
        raise BadInput(f"{out} already exists: choose another --out, or --resume the run")


def _open_folder(
    stack: ExitStack, config: Config, out: str | Path | None, resume: bool
) -> RunFolder:
    path = Path(out or files.new_folder("runs", config.game))
    stack.enter_context(files.owning(path))
    if not resume:
        _refuse_if_used(path)  # another process may have come and gone since the first look
    return RunFolder(path)


def _summary(
    run: RunFolder, config: Config, counters: Counters, latest: dict[str, float]
) -> dict[str, Any]:
    return {
        "out": str(run.name),
        "agent": str(run.name / AGENT_FILE),
        "game": config.game,
        "steps": counters.steps,
        "updates": counters.updates,
        "minutes": counters.seconds / 60,
        "latest": latest,
    }
