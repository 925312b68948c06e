"""The same position with a red ten in other hands, for asking an agent again."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from envs.checks.errors import BadInput
from envs.core.game import Game
from envs.core.view import HistoryEntry
from envs.engine.state import State
from envs.games.sasaki.moves import SEATS
from envs.games.sasaki.state import SasakiState


def _recolour(history: list[HistoryEntry], seat: int, old: str, new: str) -> bool:
    """Change one ten that `seat` has played, if it has."""
    for place, (player, phase, move) in enumerate(history):
        if player == seat and old in move and move.isupper():
            history[place] = player, phase, move.replace(old, new, 1).replace("RT", "TR")
            return True
    return False


def _declarations(said: dict[str, int], red_team: Sequence[int]) -> list[HistoryEntry]:
    asked = {"run": range(SEATS), "stop": [s for s in range(SEATS) if s not in red_team]}
    return [
        (seat, phase, phase if seat == said.get(phase) else "pass")
        for phase in (("run", "stop") if "run" in said else ("run",))
        for seat in asked[phase]
        if seat <= said.get(phase, SEATS)
    ]


def with_sides_swapped(game: Game, info: SasakiState, a: int, b: int) -> State | None:
    """The two seats swap their declarations, and the colours of tens that they played.

    The result is a position that play could have reached, with the same choices open.
    """
    view: Any = game.view(info, info.viewer)
    red, black = (a, b) if a in view.red_team else (b, a)
    if len(view.red_team) == 1:
        return None
    swap = {red: black, black: red}
    said = {move: swap.get(s, s) for s, _, move in view.history if move in ("run", "stop")}
    red_team = [swap.get(seat, seat) for seat in view.red_team]
    history = [step for step in view.history if step[1] not in ("run", "stop")]
    shown = bool(said) or view.rules["open_teams"]
    if (
        not (_recolour(history, red, "R", "T") and _recolour(history, black, "T", "R"))
        and not shown
    ):
        return None
    steps = _declarations(said, red_team) + history
    with suppress(BadInput):
        swapped = game.information_state(replace(view, history=steps, red_team=red_team))
        if game.view(swapped, view.seat).legal_moves == view.legal_moves:
            return swapped
    return None
