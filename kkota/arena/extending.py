"""A finished tournament that is to gain agents or deals. Its folder may be anyone's."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from agents.naming import names, parts
from agents.naming.kinds import is_class_name, is_inert
from agents.outside.importing import split_name
from envs import BadInput, get_game
from kkota import migrations, terminal
from kkota.arena.entering import Labelled
from kkota.arena.entrants import INDIFFERENT, Entry, Provenance
from kkota.arena.results import DealFile
from kkota.arena.store import Index, read_results


@dataclass(frozen=True)
class EarlierSettings(Provenance):
    seating: str
    until_decided: bool
    save_deals: bool
    deal_file: DealFile | None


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
        series: int | None,
        deals: int | None,
        deal_file: object,
    ) -> None:
        old, played = self.results, get_game(self.results.game)
        rules = played.spelled_out(rules or {})
        changed = {
            "game": game is not None and get_game(game) is not played,
            "rules": played.rules({**old.rules, **rules}) != played.rules(old.rules),
            "seed": seed not in (None, old.seed),
            "seating": seating not in (None, old.seating),
            "series" if old.series else "single deals": series not in (None, old.series),
            "deals, or more": isinstance(deals, int) and deals < old.deals,
            "random deals": deal_file is not None and old.deal_file is None,
        }
        for what in filter(changed.get, changed):
            raise BadInput(f"an extended tournament keeps its {what}")

    def found(self, path: str) -> str | None:
        """A relative path is from the folder where the command ran, which may not be this one."""
        recorded = Index.read(self.folder).places.get(path)
        places = [self.folder / recorded] if recorded else []
        places += [home / path for home in (Path.cwd(), *self.folder.parents)]
        return next((os.path.normpath(place) for place in places if os.path.exists(place)), None)

    def _source(self, entry: Entry) -> str | None:
        """The name under which it can be loaded now, if that runs no code and sends no key."""
        _, name, settings = names.parse(migrations.entrant(entry.agent, entry.sha256))
        if (path := names.path_in(name)) is not None:
            if (found := self.found(path)) is None:
                return None
            name = name.removesuffix(path) + found
        return parts.joined(name, settings) if is_inert(name, settings) else None

    def joined_by(self, named: Sequence[Labelled]) -> list[Labelled]:
        """The earlier agents in their order, then the new. One that is named again enters once."""
        new, entered, lacking = list(named), [], []
        for entry in self.results.agents:
            source, wanted = self._source(entry), _meaning(entry.agent, self.found)
            # Under another label it is a new entrant.
            unlabelled = [one for one in new if one[0] in (entry.label, one[1])]
            again = [one for one in unlabelled if _meaning(one[1], lambda path: path) == wanted]
            if not again and source is None:  # its file may have moved
                again = [one for one in new if one[0] == entry.label]
            if again:
                new.remove(again[0])
            if again and migrations.entrant(entry.agent, entry.sha256) == entry.agent:
                entered.append((entry.label, *again[0][1:]))
            elif source is not None:
                entered.append((entry.label, entry.agent, source))
            else:
                lacking.append(terminal.quoted(entry.argument))
        if lacking:
            raise BadInput(
                "these earlier agents have moved, or would run code or send a key, which reading"
                " results never does. If you trust them, name them again after --agents:"
                f" {' '.join(lacking)}"
            )
        return entered + new


def _meaning(text: str, found: Callable[[str], str | None]) -> object:
    """The same for two spellings of one agent."""
    _, name, settings = names.parse(text)
    place = names.path_in(name) or (split_name(name)[0] if is_class_name(name) else "")
    if place and (path := found(place)) and os.path.exists(path):
        name = name.replace(place, os.path.realpath(path), 1)
    return name, {key: value for key, value in settings.items() if key not in INDIFFERENT}
