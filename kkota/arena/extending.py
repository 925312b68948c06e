"""A finished tournament that is to gain agents or deals. Its folder may be anyone's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from agents.naming import names
from agents.naming.kinds import is_inert
from envs import BadInput, get_game
from kkota import migrations, terminal
from kkota.arena.entrants import Entry, Labelled, Provenance
from kkota.arena.results import DealFile
from kkota.arena.store import SCORES, read_results
from kkota.arena.tournament import Tournament


@dataclass(frozen=True)
class EarlierSettings(Provenance):
    seating: str
    until_decided: bool
    save_deals: bool
    deal_file: DealFile | None


def _can_load(entry: Entry) -> bool:
    return is_inert(*names.parse(entry.agent)[1:]) and not entry.is_object


@dataclass(frozen=True)
class EarlierTournament:
    folder: Path
    results: EarlierSettings

    @classmethod
    def read(cls, path: Path) -> "EarlierTournament":
        saved, folder = read_results(path), path if path.is_dir() else path.parent
        if "ratings" not in saved or "ladder" in saved:
            raise BadInput(f"{folder} holds no results of kkota evaluate, so it cannot be extended")
        saved = migrations.tournament(saved, folder)
        try:
            return cls(folder, TypeAdapter(EarlierSettings).validate_python(saved))
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise BadInput(f"the results in {folder} are damaged, at {key}") from None

    def refuse_changes(
        self,
        game: str | None,
        rules: Mapping[str, Any] | None,
        seed: int | None,
        seating: str | None,
        deals: int | None,
        deal_file: object,
    ) -> None:
        old, played = self.results, get_game(self.results.game)
        changed = {
            "game": game is not None and get_game(game) is not played,
            "rules": played.rules({**old.rules, **(rules or {})}) != played.rules(old.rules),
            "seed": seed not in (None, old.seed),
            "seating": seating not in (None, old.seating),
            "deals, or more": isinstance(deals, int) and deals < old.deals,
            "random deals": deal_file is not None and old.deal_file is None,
        }
        for what in filter(changed.get, changed):
            raise BadInput(f"an extended tournament keeps its {what}")

    def joined_by(self, named: Sequence[Labelled]) -> list[Labelled]:
        """The earlier agents in their order, then the new. One that is named again enters once."""
        new, entered, lacking = list(named), [], []
        for entry in self.results.agents:
            spec = names.parse(entry.agent)
            again = [one for one in new if names.parse(one[1])[1:] == spec[1:]]
            # Under another label it is a new entrant.
            again = [one for one in again if one[0] in (entry.label, one[1])]
            if not again and not _can_load(entry):  # its file may have moved
                again = [one for one in new if one[0] == entry.label]
            if again:
                new.remove(again[0])
            source = migrations.entrant(entry.agent, entry.sha256)
            if again and source == entry.agent:
                entered.append((entry.label, *again[0][1:]))
            elif _can_load(entry):
                entered.append((entry.label, entry.agent, source))
            else:
                lacking.append(terminal.quoted(entry.argument))
        if lacking:
            raise BadInput(
                "reading results runs no code and sends no key. If you trust these earlier agents,"
                f" name them again after --agents: {' '.join(lacking)}"
            )
        return entered + new

    def give_notice(self, tournament: Tournament) -> None:
        """Say why a match that the folder has is to be played again."""
        old, scores = self.results, self.folder / SCORES
        again = [
            task.entrants
            for task in next(tournament.tasks())
            if max(task.entrants) < len(old.agents)
            and task.span.end <= old.deals
            and not (scores / f"{tournament.key(task)}.npz").exists()
        ]
        changed = [
            index
            for index, entry in enumerate(old.agents)
            if tournament.entrants[index].player.digest != entry.sha256
        ]
        if not scores.is_dir():
            notices = [f"{self.folder} keeps no scores by deal, so its matches are played again."]
        else:
            notices = [
                f"{old.agents[index].name} has changed, so its matches are played again."
                for index in changed
            ]
            if others := [pair for pair in again if not set(pair) & set(changed)]:
                notices.append(
                    f"{len(others):,} of the earlier matches are played again: their scores are"
                    " missing, or an agent, the deals, a flag or a version has changed."
                )
        for notice in notices:
            terminal.warn(notice)
