"""The table in a terminal."""

from envs import IllegalMove
from envs.core.text import capital, question, signed, told
from kkota.coach.adviser import moves_in_words, value_in_words
from kkota.table.sitting import CAPTION, NOT_IN_A_STUDY, STAND_IN, Sitting
from kkota.terminal import quoted, say

MOST_LISTED = 12


def _help(sitting: Sitting) -> str:
    return f"Type a move in notation, or: {'' if sitting.study else 'hint, '}moves, quit."


def _ask(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        return "quit"


def _tell(sitting: Sitting, first: int) -> None:
    """The moves from `first` on, and where they lead. What the person may type is in notation."""
    game, view, who = sitting.game, sitting.view, sitting.who
    for _, steps in sitting.tricks():
        for step in (step for place, step in steps.items() if place >= first):
            say(f"  {capital(told(game, step, who, game.spoken))}")
    say("")
    for seat, count in enumerate(view.cards_left):
        name = "You" if seat == view.seat else f"{who(seat)} ({sitting.name_of(seat)})"
        say(", ".join([f"{name}: {count} left", *game.seat_notes(view, seat)]))
    if view.scores:
        say(" ".join(game.outcome(view, who)))
        return
    say(" ".join(game.facts(view, who, game.spoken)))
    say(f"Your hand: {view.hand}")
    say(question(game, view, who, aloud=True))


def _take_turn(sitting: Sitting) -> bool:
    """False if the person leaves."""
    legal = sitting.view.legal_moves
    listed = " ".join(legal[:MOST_LISTED]) + (" ..." if len(legal) > MOST_LISTED else "")
    while (text := _ask(f"{sitting.view.phase} [{listed}]> ")).lower() not in ("quit", "exit"):
        if text.lower() == "hint" and sitting.study:
            say(f"{capital(NOT_IN_A_STUDY)}.")
        elif text.lower() == "hint":
            hint = sitting.hint()
            say(f"{CAPTION} {moves_in_words(hint.ranked)}. {value_in_words(hint.value)}")
        elif text.lower() == "moves":
            say(" ".join(legal))
        elif text.lower() in ("", "help", "?"):
            say(_help(sitting))
        else:
            try:
                sitting.play(text)
                return True
            except IllegalMove as error:
                say(f"Not legal: {error}.")
    return False


def play_in_terminal(sitting: Sitting) -> None:
    say(f"{_help(sitting)} {sitting.game.notation}")
    while True:
        say(f"Deal {sitting.deals}.")
        known = 0
        while sitting.view.phase != "over":
            if sitting.fault:
                stand_in = "a stand-in" if sitting.study else STAND_IN
                say(f"{sitting.fault}. For the rest of this deal, {stand_in} has its seat.")
                sitting.stand_in()
                continue
            _tell(sitting, known)
            known = len(sitting.steps)
            if not _take_turn(sitting):
                return
        _tell(sitting, known)
        say(f"Your total: {signed(sitting.totals[0])}")
        if (file := sitting.finished[-1].file) and not sitting.study:
            say(f"The deal is saved. To review it: kkota review {quoted(file)}")
        if _ask("Another deal? [Y/n] ").lower() not in ("", "y", "yes"):
            return
        sitting.deal()
