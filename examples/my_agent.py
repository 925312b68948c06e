"""A small outside agent for either game.

kkota evaluate --game sasaki --agents examples/my_agent.py:Shedder greedy rule
"""

from envs import View


class Shedder:
    """Leads as many cards as it can, and answers with its weakest play."""

    def __init__(self, bid: bool = False) -> None:
        self.bid = bid

    def act(self, view: View) -> str:
        if view.phase in ("bid", "run", "stop"):
            return view.legal_moves[-1] if self.bid else "pass"
        plays = [move for move in view.legal_moves if move != "pass"]
        if view.to_beat is None:
            return max(plays, key=len)
        return plays[0] if plays else "pass"
