"""The table in a terminal."""

from envs import IllegalMove
from envs.adapters.render import describe
from envs.core.text import seat_names
from kkota.coach.adviser import moves_in_words, value_in_words
from kkota.table.sitting import HINTS, STAND_IN, Sitting
from kkota.terminal import say

HELP = "Type a move in notation, or: hint, moves, quit."
MOST_LISTED = 12


def _ask(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        return "quit"


def _tell(sitting: Sitting, first: int) -> None:
    for step in sitting.steps[first:]:
        if step.move != "pass" or step.phase in sitting.game.spoken_phases:
            claim = f" ({step.phase}!)" if step.cards and step.phase != "play" else ""
            say(f"  seat {step.seat} ({sitting.name_of(step.seat)}): {step.move}{claim}")
    say("")
    for line in describe(sitting.game, sitting.view).splitlines():
        if not line.startswith("last moves"):
            say(line)


def _take_turn(sitting: Sitting) -> bool:
    """False if the person leaves."""
    legal = sitting.view.legal_moves
    listed = " ".join(legal[:MOST_LISTED]) + (" ..." if len(legal) > MOST_LISTED else "")
    while (text := _ask(f"{sitting.view.phase} [{listed}]> ")).lower() not in ("quit", "exit"):
        if text.lower() == "hint" and (hint := sitting.hint()):
            say(f"{moves_in_words(hint.ranked[:HINTS])}. {value_in_words(hint.value)}")
        elif text.lower() == "moves":
            say(" ".join(legal))
        elif text.lower() in ("", "help", "?"):
            say(HELP)
        else:
            try:
                sitting.play(text)
                return True
            except IllegalMove as error:
                say(f"Not legal: {error}.")
    return False


def play_in_terminal(sitting: Sitting) -> None:
    say(HELP)
    while True:
        say(f"Deal {sitting.deals}. You are seat {sitting.seat}.")
        told = 0
        while sitting.view.phase != "over":
            if sitting.fault:
                say(f"{sitting.fault}. For the rest of this deal, {STAND_IN} has its seat.")
                sitting.stand_in()
                continue
            _tell(sitting, told)
            told = len(sitting.steps)
            if not _take_turn(sitting):
                return
        _tell(sitting, told)
        say(" ".join(sitting.game.outcome(sitting.view, seat_names(sitting.seat))))
        say(f"Your total: {sitting.totals[0]:+d}")
        if _ask("Another deal? [Y/n] ").lower() not in ("", "y", "yes"):
            return
        sitting.deal()
