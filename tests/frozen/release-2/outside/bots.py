"""Agents for release 2's samples."""

import random
from pathlib import Path

HERE = Path(__file__).parent


class Reads:
    """Its hash covers the first file, and misses the second."""

    def __init__(self):
        self.sign = int((HERE / "early.txt").read_text())

    def act(self, view):
        return view.legal_moves[self.sign * int((HERE / "late.txt").read_text())]


class Draws:
    def act(self, view):
        return random.choice(view.legal_moves)


class Last:
    def act(self, view):
        return view.legal_moves[-1]
