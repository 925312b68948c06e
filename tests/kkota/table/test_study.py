"""The blind table."""

import json
import re

import pytest
from fastapi.testclient import TestClient

import envs
import kkota
from kkota.table.server import make_app
from kkota.table.sitting import Sitting

ID = "../<b>P 07 네"
TELLING = "greedy|secret|pretrained|medium|\\brule\\b"
SECRET = """
class Secret:
    def act(self, view):
        print("secret print")
        raise RuntimeError("secret error")
"""


def client_of(folder):
    sitting = Sitting("doudizhu", ["greedy", "medium"], {"bidding": False}, 0, folder, ID)
    return TestClient(make_app(sitting, 8123), "http://127.0.0.1:8123")


def test_the_server_names_nobody_and_the_saved_deal_has_all(tmp_path):
    reply, seconds = (client := client_of(tmp_path)).get("/api/state"), []
    while not re.search(TELLING, reply.text) and not (state := reply.json())["scores"]:
        seconds.append(len(seconds) + 1.5)
        move = {"move": state["legal_moves"][-1], "seconds": seconds[-1]}
        reply = client.post("/api/move", json={"moment": state["moment"], **move})
    assert not re.search(TELLING, reply.text) and state["review"] is None
    deal = json.loads((tmp_path / "deal-0001.json").read_text())
    assert (deal["study"], deal["players"]) == (ID, [ID, "greedy", "medium"])
    assert [time for time in deal["seconds"] if time in seconds] == seconds
    assert len(deal["seconds"]) == len(deal["moves"])
    table = kkota.decisions(tmp_path)
    assert [
        t for t, name in zip(table["seconds"], table["player"], strict=True) if name == ID
    ] == seconds


def test_the_server_refuses_all_but_play(tmp_path):
    client, allowed = client_of(tmp_path), set()
    for route in client.app.routes:
        path = route.path.replace("{name}", "position.html").replace("{_:path}", "1")
        if client.request(*route.methods, path, json={}).status_code != 403:
            allowed.add(path.removeprefix("/api/"))
    assert allowed == {"/", "state", "check", "move", "stand-in", "deal"}
    assert client.get("/table.js").status_code == 200


@pytest.mark.slow
def test_the_terminal_names_nobody_even_when_one_fails(cli, tmp_path, monkeypatch):
    (tmp_path / "secret.py").write_text(SECRET)

    def answer(prompt):
        return next(first, None) or (re.findall(r"\[(\S+) ", prompt) or ["n"])[0]

    first = iter(["hint", "help"])
    monkeypatch.setattr("builtins.input", answer)
    flags = "--terminal --game doudizhu --seed 0 --out t --opponents secret.py greedy --study"
    status, output = cli("play", *flags.split(), ID)
    assert status == 0 and "stand-in" in output and "turned off" in output
    assert not re.search(f"{TELLING}|hint|review", output, re.IGNORECASE)
    assert "secret error" in json.loads((tmp_path / "t" / "deal-0001.json").read_text())["note"]


@pytest.mark.parametrize("text", ["", " ", "a\nb", "x" * 101])
def test_an_id_must_be_a_short_line(text):
    with pytest.raises(envs.BadInput, match="--study takes"):
        Sitting("sasaki", ["rule"], {}, study=text)
