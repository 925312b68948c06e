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
