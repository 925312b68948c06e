import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import agents
import envs
import kkota
from agents.outside.text import move_named
from tests.helpers import Picks, contents

KEY = "sk-never-to-be-saved"
MATCH = {"game": "sasaki", "deals": 3}


def last_legal(prompt):
    listed = next(line for line in prompt.splitlines() if line.startswith("Legal moves: "))
    return "I could pass.\nMove: " + listed.split()[-1]


def points(agent, **options):
    results = kkota.evaluate(agents=[agent, "greedy"], **MATCH | options)
    return results["matches"][0]["points"]["mean"], results["agents"][0].get("answers")


@pytest.fixture
def endpoint(monkeypatch):
    """A chat server on loopback. `status` gives the HTTP status for a request's number."""

    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                server.requests.append(request)
                status = server.status(len(server.requests))
                server.answered += status == 200
            server.keys.add(self.headers["Authorization"])
            message = {
                "role": "assistant",
                "content": last_legal(request["messages"][0]["content"]),
            }
            error = {"error": {"message": f"no, {self.headers['Authorization']}"}}
            body = json.dumps({"choices": [{"message": message}]} if status == 200 else error)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    server, lock = ThreadingHTTPServer(("127.0.0.1", 0), Chat), threading.Lock()
    server.requests, server.keys, server.answered, server.status = [], set(), 0, lambda _: 200
    server.name = f"llm:tiny,url=http://127.0.0.1:{server.server_port}/v1"
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("KK", "KK"),
        ("Not 3, and not 4.\n**Move:** `10 10`.", "TT"),
        ("<think>Move: 3</think>\nPass", "pass"),
        ("My move is: 3 4 5 6 7\nGood luck", "34567"),
        ('{"move": "BR"}', "BR"),
        ("I'll play 99.", "99"),
        ("A good question", None),
        ("", None),
    ],
)
def test_an_answer_names_a_move(answer, move):
    assert move_named(envs.get_game("doudizhu"), answer) == move


def test_a_text_agent_plays_what_it_says(game):
    score, answers = points(agents.TextAgent(last_legal), game=game)
    assert score == points(Picks(-1), game=game)[0]
    assert answers["asked"] > answers["illegal"] == answers["fallbacks"] == 0


@pytest.mark.slow
def test_illegal_answers_are_asked_again_and_then_replaced(tmp_path):
    late = agents.TextAgent(lambda prompt: last_legal(prompt) if "Your answer" in prompt else "?")
    score, answers = points(late)
    assert score == points(Picks(-1))[0]
    assert (answers["asked"], answers["fallbacks"]) == (2 * answers["illegal"], 0)
    score, answers = points(agents.TextAgent(lambda _: "no idea", retries=1), out=tmp_path)
    assert score == points(Picks(0))[0]
    assert answers["asked"] == answers["illegal"] == 2 * answers["fallbacks"] > 0
    assert "fallbacks" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_calls_run_together():
    together = threading.Barrier(4, timeout=60)
    agent = agents.TextAgent(lambda prompt: [together.wait(), last_legal(prompt)][1], concurrency=4)
    views = envs.make_batch("doudizhu", 8, seed=0).pending().views()
    assert agent.act_batch(views) == ["bid3"] * 8


@pytest.mark.slow
def test_an_endpoint_is_asked_again_after_a_rate_limit(endpoint, tmp_path):
    endpoint.status = lambda number: {2: 429, 5: 500}.get(number, 200)
    score, answers = points(endpoint.name, out=tmp_path)
    assert (score, answers["asked"]) == (points(Picks(-1))[0], len(endpoint.requests) - 2)
    assert (endpoint.keys, endpoint.requests[0]["model"]) == ({f"Bearer {KEY}"}, "tiny")
    assert not any(KEY.encode() in content for content in contents(tmp_path).values())


def test_an_interrupted_match_pays_for_no_answer_twice_and_saves_no_key(endpoint, cli, tmp_path):
    endpoint.status = lambda number: 200 if number < 30 else 401
    command = "evaluate", "--game", "sasaki", "--deals", 3, "--agents", endpoint.name, "greedy"
    status, output = cli(*command, "--out", "out")
    assert (status, "check the key in OPENAI_API_KEY" in output, KEY in output) == (2, True, False)
    assert not any(KEY.encode() in content for content in contents(tmp_path).values())
    endpoint.status = lambda _: 200
    assert cli(*command, "--out", "out")[0] == 0
    assert kkota.read_results("out")["agents"][0]["answers"]["asked"] == endpoint.answered


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("llm:tiny", "needs its endpoint"),
        (f"llm:tiny,url=http://me:{KEY}@127.0.0.1:1/v1", "no password"),
        (f"llm:tiny,url=http://127.0.0.1:1/v1,key={KEY}", "unknown setting"),
        (f"llm:tiny,url=http://127.0.0.1:1/v1,key_env={KEY}", "environment variable"),
    ],
)
def test_a_key_in_a_name_is_refused_and_not_repeated(name, cause):
    with pytest.raises(envs.BadInput, match=cause) as error:
        agents.load(name)
    assert KEY not in str(error.value)
