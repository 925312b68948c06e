"""Outside agents, most of them faulty."""

import os
import random
import sys

import numpy as np

import agents


class Crashes:
    def act(self, view):
        return view.legal_moves[0] if len(view.history) < 12 else 1 / 0


class CrashesInABatch(Crashes):
    def act_batch(self, views):
        return list(map(self.act, views))


class CrashesOnArrays(agents.Player):
    def choose(self, decisions):
        return 1 / 0


class CrashesLaterOnArrays(agents.Player):
    def choose(self, decisions):
        return (
            decisions.moves[decisions.starts[:-1]] if max(decisions.history_lengths) < 12 else 1 / 0
        )


class DiesInABatch(Crashes):
    def act_batch(self, views):
        return [v.legal_moves[0] if len(v.history) < 12 else os._exit(7) for v in views]


class Exits:
    def act(self, view):
        sys.exit(0)


class Dies:
    def act(self, view):
        os._exit(1)


class Cheats:
    def act(self, view):
        return "pass"


class SaysNothing:
    def act(self, view):
        return None


class DropsAMove:
    def act(self, view):
        return view.legal_moves[0]

    def act_batch(self, views):
        return []


class Hangs:
    def act(self, view):
        while True:
            pass


class Dice:
    """Draws from both global generators and from its own, and serves one seat."""

    def __init__(self):
        self.own, self.seat = random.Random(0), None

    def act(self, view):
        assert self.seat in (None, view.seat) and len(view.legal_moves) > 1
        self.seat = view.seat
        draw = random.randrange(99) + np.random.randint(99) + self.own.randrange(99)
        return np.flatnonzero(view.action_mask)[draw % len(view.legal_moves)]


class Yields:
    def act(self, view):
        return view.legal_moves[0]


SOUND = """import random
class Bot:
    def act(self, view):
        print("thinking")
        return view.legal_moves[random.randrange({}) % len(view.legal_moves)]
"""
LATER = """import ctypes, os
class Bot:
    def act(self, view):
        if len(view.history) >= {}:
            {}
        return view.legal_moves[0]
"""
# Each with a part of the reason for which it is withdrawn.
BROKEN = {
    "cannot-be-read": ("class Bot(:", "SyntaxError"),
    "has-no-class": ("def act(view): ...", "no class with a method act"),
    "leaves-as-it-loads": ("import os; os._exit(0)", "ended with status 0"),
    "crashes": (LATER.format(9, "1 / 0"), "ZeroDivisionError"),
    "crashes-rarely": (LATER.format(70, "[][0]"), "IndexError"),
    "hangs": (LATER.format(9, "all(iter(object, 0))"), "took more than"),
    "exits": (LATER.format(9, "os._exit(0)"), "ended with status 0"),
    "faults": (LATER.format(9, "ctypes.string_at(0)"), "Segmentation fault"),
    "asks": (LATER.format(9, "input('Your move? ')"), "EOFError"),
    "cheats": (LATER.format(9, "return 'AAAAA'"), "illegal move"),
}


def write_bots(folder, sound):
    """A class's submissions: the files of the sound ones, and those of the broken."""
    texts = {f"sound-{number:02}": SOUND.format(number + 2) for number in range(sound)}
    texts |= {name: text for name, (text, _) in BROKEN.items()}
    for name, text in texts.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "bot.py").write_text(text)
    files = [str(folder / name / "bot.py") for name in texts]
    return files[:sound], files[sound:]
