"""Agents for series of deals. Each of the strict ones fails if it is shown what it may not see."""

import time

import numpy as np

import agents


class Strict:
    """It makes its last legal move for two deals, and then its first."""

    def __init__(self, length=4):
        self.length, self.started, self.seat, self.histories, self.ended = length, 0, None, [()], []

    def start_series(self):
        self.started += 1

    def _check(self, view):
        self.seat = view.seat if self.seat is None else self.seat
        assert (self.started, self.seat) == (1, view.seat) and len(self.ended) < self.length
        assert view.history[: len(self.histories[-1])] == self.histories[-1]
        self.histories[-1] = view.history

    def act(self, view):
        self._check(view)
        return view.legal_moves[-1 if len(self.ended) < 2 else 0]

    def end_deal(self, view):
        self._check(view)
        assert view.scores is not None and view.history not in self.ended
        self.ended.append(view.history)
        self.histories.append(())


class StrictPlayer(Strict, agents.Player):
    act = agents.Player.act

    def choose(self, decisions):
        (view,) = decisions.views()
        return [decisions.game.action_id(Strict.act(self, view))]


class Counts:
    """The same play without a hook to start with."""

    deals = 0

    def act(self, view):
        return view.legal_moves[-1 if self.deals < 2 else 0]

    def end_deal(self, view):
        self.deals += 1


class Batched(agents.Player):
    """And the same on arrays."""

    def start_tables(self, count):
        self.deals = np.zeros((count, 4), int)

    def end_deals(self, finished):
        self.deals[finished.deals, finished.seats] += 1

    def choose(self, decisions):
        early, starts = self.deals[decisions.deals, decisions.seats] < 2, decisions.starts
        return decisions.moves[np.where(early, starts[1:] - 1, starts[:-1])]


class SlowBatches(Batched):
    def choose(self, decisions):
        time.sleep(600 * (len(decisions) > 1))
        return super().choose(decisions)


class Tires(Counts):
    def end_deal(self, view):
        raise RuntimeError("enough")
