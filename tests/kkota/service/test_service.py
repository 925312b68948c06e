import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient

import agents
import envs
from kkota.service.batcher import Batcher
from kkota.service.description import EXAMPLE
from kkota.service.launch import make_app
from kkota.web import checked_origin
from tests.browser import served
from tests.helpers import ROOT, output_of, python, steered_deals


def client_for(agent, **options):
    return TestClient(make_app(Batcher(agent), 8000, **options), "http://127.0.0.1:8000")


@pytest.fixture(scope="module")
def client():
    with client_for("pretrained-2") as opened:
        yield opened


def test_a_deal_or_a_view_gets_the_agents_own_answer(client, game):
    agent, deal = agents.load("pretrained-2", game), next(steered_deals(game, 1, 3))
    for view, _ in list(envs.replay(deal))[:20]:
        so_far = deal | {"moves": deal["moves"][: len(view.history)]}
        answer, again = (client.post("/move", json=one).json() for one in (so_far, view.to_dict()))
        assert answer == again and answer["move"] == agent.act(view) == next(iter(answer["policy"]))
        assert answer["policy"] == pytest.approx(agent.policy(view))
        assert answer["value"] == pytest.approx(agent.value(view))


BAD = {
    "empty": (b"", 400, "not valid JSON"),
    "not text": (b"\xff\xfe{", 400, "UTF-8"),
    "nested": (b"[" * 50_000, 400, "nested"),
    "huge": (b" " * 3_000_000, 413, "at most"),
    "a long number": (b'{"seat": ' + b"9" * 9000 + b"}", 400, "not valid JSON"),
    "a file": (str(ROOT / "examples" / "at_the_table.json"), 422, "JSON object"),
    "an agent": (EXAMPLE | {"agent": "exec:ls"}, 422, "unknown agent"),
    "no label": (EXAMPLE | {"agent": ["rule"]}, 422, "unknown agent"),
    "a surrogate": (EXAMPLE | {"game": "\ud800"}, 422, "unknown game"),
    "not a number": (EXAMPLE | {"seat": float("nan")}, 422, "seat"),
    "an illegal move": (EXAMPLE | {"moves": ["33"]}, 422, "move 1"),
    "over": (EXAMPLE | {"moves": ["pass"] * 3}, 422, "over"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_request_is_named_and_the_next_works(client, name):
    body, status, cause = BAD[name]
    answer = client.post("/move", content=body if isinstance(body, bytes) else json.dumps(body))
    assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text
    assert client.post("/move", json=EXAMPLE).status_code == 200


def test_a_seat_that_can_only_pass_is_told_so(client, game):
    forced = 0
    for deal in steered_deals(game, 2, 5):
        for view in [view for view, _ in envs.replay(deal) if view.legal_moves == ("pass",)][:12]:
            known = {key: getattr(view, key) for key in envs.get_game(game).setup_keys}
            hands = [hand if seat == view.seat else None for seat, hand in enumerate(deal["hands"])]
            own = deal | known | {"hands": hands, "moves": deal["moves"][: len(view.history)]}
            answer = client.post("/move", json=own).json()
            assert (answer["move"], answer["assumed_passes"]) == ("pass", []), answer
            assert answer == client.post("/move", json=view.to_dict()).json()
            forced += 1
    assert forced > 10


def test_the_answer_says_what_it_assumed_and_left_unused(client):
    deal = {"game": "doudizhu", "hands": [None, None, "33445566778899TTJ"], "landlord": 0}
    answer = client.post("/move", json=deal | {"moves": ["3"]}).json()
    assert (answer["assumed_passes"], answer["unused_keys"]) == ([{"seat": 1, "phase": "play"}], [])
    unseen = {"moves": ["3", "4"], "kitty": "2BR", "rules": {"show_kitty": False}}
    answer = client.post("/move", json=deal | unseen).json()
    assert (answer["assumed_passes"], answer["unused_keys"]) == ([], ["kitty"])


def test_a_query_is_refused(client):
    answer = client.post("/move?level=easy", json=EXAMPLE)
    assert (answer.status_code, "'level=easy'" in answer.json()["error"]) == (400, True)


def test_an_agent_without_a_critic_or_a_game_says_so(runs):
    answer = client_for("rule").post("/move", json=EXAMPLE).json()
    assert (answer["value"], "no critic" in answer["note"]) == (None, True)
    client = client_for(runs["sasaki"])
    played = {"games": ["sasaki"], "agents": {"default": ["sasaki"]}}
    assert client.get("/health").json() == {"status": "ok", **played, "waiting": 0}
    assert "plays only sasaki" in client.post("/move", json=EXAMPLE).json()["error"]


def test_a_request_chooses_its_agent_by_label(runs):
    given = "easy=greedy", "rule", *(f"mine={run}" for run in runs.values())
    client = TestClient(make_app(Batcher(*given), 8000), "http://127.0.0.1:8000")
    labels = client.get("/health").json()["agents"]
    assert labels == {label: list(envs.GAMES) for label in ("easy", "rule", "mine")}
    deal = {"game": "doudizhu", "landlord": 0, "hands": ["3333456789TJQKAA22BR", None, None]}
    names = {None: "greedy", "easy": "greedy", "rule": "rule", "mine": runs["doudizhu"]}
    moves = {label: agents.load(name).act(envs.view_from(deal)) for label, name in names.items()}
    for label, move in moves.items():
        answer = client.post("/move", json=deal | {"agent": label}).json()
        assert (answer["move"], answer["value"] is None) == (move, label != "mine")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--agent", "a=rule", "a=greedy"], "have the label 'a'"),
        (["--agent", "rule", "exec:node bot.js"], "as LABEL=AGENT"),
        *((["--allow-origin", text], "origin") for text in ("*", "null", "a.test", "http://a/b")),
    ],
)
def test_a_bad_label_or_origin_is_refused_before_listening(cli, monkeypatch, flags, cause):
    monkeypatch.setattr("kkota.web.listen", lambda *_: pytest.fail("it listened"))
    status, output = cli("serve", *flags)
    assert (status, cause in output) == (2, True), output


@pytest.mark.parametrize("token", [None, "secret"])
def test_only_pages_of_an_allowed_origin_may_read_the_answers(token):
    client = client_for("rule", token=token, origins=[checked_origin("HTTPS://App.test:443/")])
    asking = {"Access-Control-Request-Method": "POST"}
    asking["Access-Control-Request-Headers"] = "authorization,content-type"
    for origin, allowed in (("https://app.test", True), ("https://app.test:8", False)):
        headers = {"Origin": origin, "Authorization": "Bearer secret"}
        preflight = client.options("/move", headers=asking | {"Origin": origin})
        answer = client.post("/move", json=EXAMPLE, headers=headers)
        refusal = client.post("/move", json={}, headers={"Origin": origin})
        assert (preflight.is_success, answer.is_success) == (allowed, allowed or bool(token))
        for one in (preflight, answer, refusal):
            assert one.headers.get("Access-Control-Allow-Origin") == (origin if allowed else None)
    headers = {"Origin": "https://app.test", "Host": "a.test:8000"}
    assert client.post("/move", json=EXAMPLE, headers=headers).status_code == (
        401 if token else 403
    )


def test_another_address_needs_a_token(cli, client, monkeypatch):
    monkeypatch.delenv("KKOTA_TOKEN", raising=False)
    monkeypatch.setattr("kkota.web.listen", lambda *_: pytest.fail("it listened"))
    status, output = cli("serve", "--host", "0.0.0.0")
    assert (status, "KKOTA_TOKEN" in output) == (2, True)
    assert "--token" not in output
    assert client.post("/move", json=EXAMPLE, headers={"Host": "a.test:8000"}).status_code == 403
    guarded = client_for("rule", token="secret")
    for given, status in (("", 401), ("Bearer secre", 401), ("Bearer secret", 200)):
        headers = {"Authorization": given, "Host": "a.test"}
        assert guarded.post("/move", json=EXAMPLE, headers=headers).status_code == status
    assert guarded.get("/health").status_code == 200 and "secret" not in guarded.get("/docs").text


def test_requests_wait_as_one_batch_and_then_are_refused(monkeypatch):
    class Slow:
        def act(self, view):
            return "pass"

        def act_batch(self, views):
            batches.append(len(views))
            go.wait(60)
            return ["pass"] * len(views)

    monkeypatch.setattr("kkota.service.batcher.MOST_WAITING", 6)
    batches, go, batcher = [], threading.Event(), Batcher(Slow())
    with served(make_app, batcher) as address, ThreadPoolExecutor(6) as pool:

        def ask():
            return httpx.post(address + "move", json=EXAMPLE, timeout=60, trust_env=False)

        asked = []
        for count in range(1, 7):
            asked.append(pool.submit(ask))
            while batcher.waiting < count or not batches:
                time.sleep(0.01)
        refused = ask()
        go.set()
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert [one.result().status_code for one in asked] == [200] * 6
        assert (batches, ask().status_code) == ([1, 5, 1], 200)


@pytest.mark.slow
def test_schemathesis_finds_no_fault(tmp_path):
    """Most JSON that fits the schema fits no deal, so it need not be accepted."""
    with served(make_app, Batcher("pretrained-2")) as address:
        flags = "--seed 0 --max-examples 150 --exclude-checks positive_data_acceptance --no-color"
        command = "-m", "schemathesis.cli", "run", address + "openapi.json", *flags.split()
        assert "Tested: 2" in output_of(
            python(*command, cwd=tmp_path, env={"no_proxy": "127.0.0.1"})
        )
