"""Wrote this folder, with release 2's code, from the folder above it."""

import gzip
import itertools
import pickle
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import gymnasium

import envs
import kkota

kkota.evaluate(
    "sasaki", ["outside/bots.py:Reads", "outside/bots.py:Draws"], deals=12, out="outside/classes"
)
env = gymnasium.make("kkota/SasakiSeat-v0", opponents="outside/bots.py:Last")
Path("outside/seat.pickle.gz").write_bytes(gzip.compress(pickle.dumps(env), mtime=0))
requests = itertools.count()


def complete(self, prompt):
    assert next(requests) < 20
    return next(line for line in prompt.splitlines() if line.startswith("Legal moves: ")).split()[
        -1
    ]


names = ["greedy", "rule", "llm:tiny,url=http://127.0.0.1:1/v1,concurrency=1"]
with patch("agents.outside.chat.ChatAgent._complete", complete), suppress(envs.BadInput):
    kkota.evaluate("sasaki", names, deals=2, out="outside/unfinished")
