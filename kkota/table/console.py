"""The table in a terminal."""

from envs import IllegalMove
from envs.adapters.render import describe
from kkota.table.opinions import in_words
from kkota.table.sitting import Sitting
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
        if text.lower() == "hint":
            say(in_words(sitting.hints()))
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
            _tell(sitting, told)
            told = len(sitting.steps)
            if not _take_turn(sitting):
                return
        _tell(sitting, told)
        say(f"Your total: {sitting.totals[0]:+d}")
        if _ask("Another deal? [Y/n] ").lower() not in ("", "y", "yes"):
            return
        sitting.deal()
