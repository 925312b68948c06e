"""Milliseconds for one move: of search, and of the table's reply to a person, over HTTP."""

import random
import threading
import time

import httpx
import numpy as np
from common import cpu

import agents
import envs
from kkota import cores, web
from kkota.table.server import make_app
from kkota.table.sitting import Sitting

MOVES = 200


def summary(seconds: list[float]) -> str:
    median, high = 1000 * np.percentile(seconds, [50, 99])
    return f"mean {1000 * np.mean(seconds):.1f} ms, median {median:.1f}, 99th percentile {high:.1f}"


def search(game: str) -> list[float]:
    agent, batch, seconds = agents.load("search:pretrained", game), envs.make_batch(game, 1, 0), []
    for _ in range(MOVES + 20):
        view, started = batch.view(0), time.perf_counter()
        move = agent.act(view)
        seconds.append(time.perf_counter() - started)
        batch.step([batch.game.action_id(move)])
    return seconds[20:]


def table(game: str) -> list[float]:
    with web.listen(0) as listener:
        address, sitting = web.address_of(listener) + "api/", Sitting(game, ["hard"], {}, seed=0)
        server = web.server_for(make_app(sitting, listener.getsockname()[1]))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        with httpx.Client(base_url=address, trust_env=False) as client:
            state, seconds = client.get("state").json(), []
            for _ in range(MOVES):
                body = {
                    "moment": state["moment"],
                    "move": random.choice(state["legal_moves"] or [None]),
                }
                started = time.perf_counter()
                state = client.post("move" if body["move"] else "deal", json=body).json()
                seconds.append(time.perf_counter() - started)
        server.should_exit = True
        thread.join()
    return seconds


def main() -> None:
    print(cpu())
    with cores.one_torch_thread():
        for game in envs.GAMES:
            print(f"{game}, search: {summary(search(game))}")
            print(f"{game}, the table: {summary(table(game))}")


if __name__ == "__main__":
    main()
