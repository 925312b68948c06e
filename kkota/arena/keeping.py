"""A results folder: which job may go on in it, so that no result is ever replaced by less."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agents.naming import names
from envs import BadInput
from envs.checks.textfiles import check_format, parse_json, read_text
from kkota import files, migrations, terminal
from kkota.arena import store
from kkota.arena.entrants import Entrant, identity_of
from kkota.arena.job import Job, Task
from kkota.arena.schedule import Span
from kkota.arena.store import FAILURE, FORMAT, INDEX, PLAN, RESULTS, Index, Results, Store

TERMS = ("game", "all_rules", "seed", "series", "seating", "suite", "command")
IN_WORDS = {"all_rules": "set of rules", "series": "--series"}
FLAGS = ("save_deals", "signals")  # they add to the results
NEW_FOLDER = "choose another --out"


def plan_of(job: Job[Any, Any]) -> dict[str, Any]:
    game, rules, seed, *_ = job.conditions
    plan = {"format": FORMAT, "game": game.name, "all_rules": game.rules(rules), "seed": seed}
    return plan | {
        "series": job.schedule.series,
        "suite": getattr(job, "suite", None),
        **job.settings(),
    }


def _read_plan(folder: Path) -> dict[str, Any] | None:
    if not (folder / PLAN).is_file():
        return None
    saved = parse_json(read_text(folder / PLAN))
    check_format(str(folder / PLAN), isinstance(saved, dict) and saved.get("format"), FORMAT)
    return dict(saved)


def _entries(results: Results, role: str) -> list[dict[str, Any]]:
    found = results.get(role, [])
    return [found] if isinstance(found, dict) else list(found)


class Folder:
    """The caller holds its lock. `earlier` is the folder that the job extends, if there is one."""

    def __init__(self, kept: Store, job: Job[Any, Any], earlier: Path | None) -> None:
        self.store, self.path, self.extended = kept, kept.folder, earlier
        self.unfinished = _read_plan(self.path) if kept.has_results else None
        self.old = _results_in(self.path) if kept.has_results else None
        self.earlier = self.old or (earlier and _results_in(earlier)) or {}
        self.index = Index.read(self.path if self.old else earlier or self.path)
        self.ranked = set[str]()  # the labels, old and new, of the agents that its results have
        plan = plan_of(job)
        for key in TERMS:
            if (self.unfinished or {}).get(key, plan.get(key)) != plan.get(key):
                raise BadInput(
                    f"{self.path} holds an unfinished job with other {key}: {NEW_FOLDER}"
                )
        if self.old is not None:
            for loss in self._losses(job, self.old):
                raise self.refusal(loss)
            if earlier != self.path and not self._gains(job, self.old):
                raise BadInput(f"{self.path} already holds results: {NEW_FOLDER}")

    def refusal(self, loss: str) -> BadInput:
        keep = "add --out with a new folder" if self.extended == self.path else NEW_FOLDER
        return BadInput(f"{self.path} already holds results, and {loss}. To keep them, {keep}")

    def _losses(self, job: Job[Any, Any], old: Results) -> Iterator[str]:
        plan, deal_set = plan_of(job), job.conditions.deal_set
        old = old | ({"command": "partnership"} if "cross_play" in old else {})
        old_rules = job.conditions.game.rules({}) | dict(old.get("all_rules", {}))
        for key in TERMS:
            if (old_rules if key == "all_rules" else old.get(key)) != plan.get(key):
                yield f"those have another {IN_WORDS.get(key, key)}"
        if old["deals"] > job.schedule.deals:
            yield f"those are of {old['deals']:,} deals"
        if job.schedule.until_decided and not old.get("until_decided"):
            yield "--until-decided would cut their matches short"
        for flag in FLAGS:
            if old.get(flag) and not plan.get(flag):
                yield f"those had --{flag.replace('_', '-')}"
        own_deals = deal_set and deal_set.digest(0, old["deals"])
        if (old.get("deal_file") or {}).get("sha256") != own_deals:
            yield "those are of other deals"
        for role, entrants in job.cast().items():
            left = list(entrants)
            for entry in _entries(old, role):
                namesakes = [one for one in left if one.label == entry["label"]]
                if same := [one for one in (*namesakes, *left) if _is_the_agent_of(entry, one)]:
                    left = [one for one in left if one is not same[0]]
                    self.ranked |= {entry["label"], same[0].label}
                elif faults := [one.fault for one in namesakes if one.fault]:
                    yield f"their agent {entry['name']!r} cannot be loaded now ({faults[0]})"
                else:
                    fate = "has changed" if namesakes else "is left out"
                    yield f"their agent {entry['name']!r} {fate}"

    def _gains(self, job: Job[Any, Any], old: Results) -> bool:
        had = sum(len(_entries(old, role)) for role in job.cast())
        flags = any(job.settings().get(flag) and not old.get(flag) for flag in FLAGS)
        stopped_early = old.get("until_decided") and not job.schedule.until_decided
        return (
            flags or stopped_early or old["deals"] < job.schedule.deals or had < len(job.entrants)
        )

    def note_changes(self, job: Job[Any, Any], replaced: Sequence[Entrant]) -> None:
        """`replaced` make other moves than the agents that the store has under their names."""
        tokens = {entrant.token for entrant in job.entrants}
        entries = [entry for role in job.cast() for entry in _entries(self.earlier, role)]
        changed = {label for label, token in self.index.tokens if token not in tokens}
        changed |= {entrant.label for entrant in replaced}
        changed |= {
            e["label"] for e in entries if not any(_is_the_agent_of(e, one) for one in job.entrants)
        }
        for label in sorted(changed):
            if label in self.ranked:
                raise self.refusal(f"their agent {label!r} has changed")
            if any(entrant.label == label for entrant in job.entrants):
                terminal.warn(f"{label} has changed, so its matches are played again.")

    def gather(self, job: Job[Any, Any]) -> None:
        """Bring the work of the extended folder, and any of release 2, into the store."""
        headers = [(self.path, self.unfinished), (self.path, self.old)]
        if self.extended and self.extended != self.path:
            self.store.add_all(self.extended)
            headers += [(self.extended, _read_plan(self.extended)), (self.extended, self.earlier)]
        for place, header in headers:
            if header and "versions" in header and "agents" in header:
                self._adopt(job, place, header)
        if (folder := self.extended) and not (folder / store.SCORES).is_dir():
            terminal.warn(f"{folder} keeps no scores by deal, so its matches are played again.")

    def _adopt(self, job: Job[Any, Any], folder: Path, header: Mapping[str, Any]) -> None:
        settings, deal_set, plan = job.settings(), job.conditions.deal_set, plan_of(job)
        if any(header[key] != plan[key] for key in ("game", "seed")):
            return
        if job.conditions.game.rules(header["all_rules"]) != plan["all_rules"]:
            return
        settings |= {"deal_file": deal_set.digest(0, header["deals"])} if deal_set else {}

        def seen(text: str) -> list[tuple[int, str | None, Any]]:
            return [
                (index, digest, one.seen)
                for index, one in enumerate(job.entrants)
                for digest in {one.player.digest, one.former_digest or one.player.digest}
                if _is_the_agent_of({"agent": text, "sha256": one.player.digest}, one)
            ]

        found = migrations.chunk_files(folder, header, settings, seen, lambda t: names.parse(t)[1:])
        for path, entrants, *span in found:
            task = Task(entrants, Span(*span))
            if path.suffix != ".npz":
                self.store.add_answers(job.ledger_name(task, int(path.stem[-1])), path)
            elif not self.store.get(job.key(task)) and (arrays := store.arrays_in(path)):
                self.store.put(job.key(task), migrations.chunk(arrays))

    def begin(self, job: Job[Any, Any]) -> None:
        if self.store.has_results and self.unfinished is None:
            files.write_atomically(self.path / PLAN, json.dumps(plan_of(job)))
            self.unfinished = plan_of(job)
        if self.store.has_results and self.old is None:
            files.write_atomically(self.path / INDEX, self._index_of(job))

    def finish(self, job: Job[Any, Any], results: Results, others: Mapping[str, Any]) -> None:
        store.write_results(self.path, results, {**others, FAILURE: None})
        files.write_atomically(self.path / INDEX, self._index_of(job))
        (self.path / PLAN).unlink()

    def _index_of(self, job: Job[Any, Any]) -> str:
        deal_set, places = job.conditions.deal_set, {}
        paths = [
            (names.path_in(names.parse(e.source).name), e.path) for e in job.entrants if e.path
        ]
        for typed, path in [*paths, *([(deal_set.name, deal_set.path)] if deal_set else [])]:
            with suppress(ValueError):  # on another drive
                places[str(typed)] = os.path.relpath(str(path), self.path)
        return Index([(one.label, one.token) for one in job.entrants], places).to_json()

    def out_flag(self) -> str:
        return "" if self.path == self.extended else f" with --out {terminal.quoted(self.path)}"


def _results_in(folder: Path) -> Results | None:
    if not (folder / RESULTS).exists():
        return None
    results = store.read_results(folder)
    if not isinstance(results.get("deals"), int) or not isinstance(results.get("agents"), list):
        raise BadInput(f"{folder} already holds results: {NEW_FOLDER}")
    return results


def _is_the_agent_of(entry: Mapping[str, Any], entrant: Entrant) -> bool:
    """As far as names and files tell."""
    digest = entrant.player.digest
    if entrant.fault or entry["sha256"] not in {digest, entrant.former_digest or digest}:
        return False
    if entrant.seen is not None:
        is_namesake = entry.get("label", entrant.label) == entrant.label
        return is_namesake and entry["agent"] == entrant.source
    return identity_of(entry["agent"], digest) == entrant.identity
