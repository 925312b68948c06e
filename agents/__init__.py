"""Who plays, and how they learn. Importing this registers the single-seat environments."""

import gymnasium

from agents.naming.loading import load
from agents.player import Agent, Player
from envs import GAMES

__all__ = ["Agent", "Player", "load"]

for _name in GAMES:
    gymnasium.register(
        f"kkota/{_name.capitalize()}Seat-v0", "agents.seat:SeatEnv", kwargs={"game": _name}
    )
