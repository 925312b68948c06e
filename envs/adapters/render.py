"""A deal as text."""

from envs.core.game import Game
from envs.core.text import seat_names, start_lines
from envs.core.view import View
from envs.engine.state import NONE, OVER, State

RECENT_MOVES = 8


def describe(game: Game, view: View, hands: list[str] | None = None) -> str:
    """What `view` knows, with every hand if `hands` is given."""
    lines = [" | ".join([game.title, f"phase {view.phase}", *game.status(view)])]
    for seat, count in enumerate(view.cards_left):
        cards = hands[seat] if hands else view.hand if seat == view.seat else "." * count
        notes = game.seat_notes(view, seat)
        if view.scores is not None:
            notes.append(f"score {view.scores[seat]:+d}")
        marker = ">" if seat == view.turn else " "
        lines.append(f"{marker} seat {seat} {count:2d} {cards:<20} {', '.join(notes)}".rstrip())
    if view.to_beat is not None:
        lines.append(f"to beat: {view.to_beat}, from seat {view.to_beat_seat}")
    lines += start_lines(view, seat_names(NONE))
    told = [step for step in view.history if step[2] != "pass" or step[1] in game.spoken_phases]
    if told:
        recent = ", ".join(f"{seat}:{move}" for seat, _, move in told[-RECENT_MOVES:])
        lines.append(f"last moves: {recent}")
    return "\n".join(lines)


def spectators_view(game: Game, state: State) -> tuple[View, list[str]]:
    """The view of the seat on turn, and every hand."""
    view = game.view(state, 0 if state.phase == OVER else state.turn)
    return view, list(map(game.spell, state.hand))
