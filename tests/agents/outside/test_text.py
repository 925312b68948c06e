import hashlib
import signal
import threading

import pytest

import agents
import envs
import kkota
from agents.outside.answers import move_named
from agents.outside.text import INSTRUCTION, prompt_for
from tests.endpoint import KEY, last_legal
from tests.helpers import Picks, contents, output_of, python, wait_until

MATCH = {"game": "sasaki", "deals": 3}


def points(agent, **options):
    results = kkota.evaluate(agents=[agent, "greedy"], **MATCH | options)
    return results["matches"][0]["points"]["mean"], results["agents"][0].get("answers")


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("KK", "KK"),
        ("Not 3, and not 4.\n**Move:** `10 10`.", "TT"),
        ("<think>Move: 3</think>\nPass", "pass"),
        ("My move is: 3 4 5 6 7\nGood luck", "34567"),
        ('{"move": "BR"}', "BR"),
        ("I'll play 99.", "99"),
        ("Move: 33\n\nThis move is safe.", "33"),
        ("Move: 5\n\n(Their likely answer: 2)", "5"),
        ("Move: 5\nTheir next move: 6", "5"),
        ("Move: 3\nNo, that loses.\nFinal move: 5", "5"),
        ("Move: 33 (pair of threes)", "33"),
        ("Move: 33 - it keeps the aces.", "33"),
        ("Move: pass because my partner leads", "pass"),
        ("Move：33", "33"),
        ("Move：３３（对三）", "33"),
        (r"Move: \boxed{33}", "33"),
        (r"$\boxed{\text{pass}}$", "pass"),
        ("**Move:**\n```\n3, 4, 5, 6, 7\n```", "34567"),
        ("I think that the best move is 99", "99"),
        ("Move: 5\n" + "It is safe. " * 400, "5"),
        ("Move: 555 (with the six)", None),
        ("Move: 5, or perhaps 6", None),
        ("A good question", None),
        ("", None),
    ],
)
def test_an_answer_names_a_move(answer, move):
    assert move_named(envs.get_game("doudizhu"), answer) == move


def test_the_prompts_never_change(game):
    """A model's scores on the suites, and its stored answers, depend on them."""
    batch, digest = envs.make_batch(game, 30, seed=5, redeal=False), hashlib.sha256()
    while asked := batch.pending():
        digest.update("".join(prompt_for(batch.game, view) for view in asked.views()).encode())
        picks = (asked.deals + asked.history_lengths) % (asked.starts[1:] - asked.starts[:-1])
        batch.step(asked.moves[asked.starts[:-1] + picks])
    assert (
        digest.hexdigest()[:16]
        == {"sasaki": "5b39ad1173c2b7a5", "doudizhu": "d1c43c640ca35a50"}[game]
    )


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

    def shy(prompt):
        return last_legal(prompt) if len(prompt.partition(INSTRUCTION)[0]) % 5 else "no idea"

    answers = points(agents.TextAgent(shy), out=tmp_path)[1]
    assert answers["illegal"] == 3 * answers["fallbacks"] > 0
    assert "fallbacks" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_mostly_fallbacks_get_no_score_and_are_asked_again_once_mended(endpoint, tmp_path):
    endpoint.reply = lambda prompt: {"message": {"content": "no idea"}}
    with pytest.raises(envs.BadInput, match=r"named no legal move.*no score on this suite"):
        kkota.benchmark(endpoint.name, "sasaki-v1", deals=50, out=tmp_path)
    assert len(endpoint.requests) < 70
    del endpoint.reply
    results = kkota.benchmark(endpoint.name, "sasaki-v1", deals=2, out=tmp_path)
    assert results["agents"][0]["answers"]["fallbacks"] == 0


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"message": {"content": ""}}, "was empty"),
        (
            {"message": {"content": None, "refusal": "I do not gamble"}},
            "refused: 'I do not gamble'",
        ),
        ({"message": {"content": "pass"}, "finish_reason": "content_filter"}, "content filter"),
        ({"message": {"content": "Move: pass"}, "finish_reason": "length"}, "raise max_tokens"),
        ({"message": {"content": "<think>Move: pass"}}, "cut off while it thought"),
    ],
)
def test_replies_without_an_answer_stop_it_at_once(endpoint, tmp_path, choice, cause):
    endpoint.reply = lambda prompt: choice
    with pytest.raises(envs.BadInput, match=cause):
        points(endpoint.name, deals=50, out=tmp_path)
    assert len(endpoint.requests) <= 8 + 2
    del endpoint.reply
    assert points(endpoint.name, deals=2, out=tmp_path)[1]["illegal"] == 0


def test_settings_are_passed_on_and_parts_are_read(endpoint):
    def in_parts(prompt):
        parts = [
            {"type": "thinking", "thinking": "Move: 3"},
            {"type": "text", "text": last_legal(prompt)},
        ]
        return {"message": {"content": parts}}

    endpoint.reply = in_parts
    agent = agents.load(f"{endpoint.name},max_completion_tokens=900,reasoning_effort=low")
    assert agent.act(envs.make_batch("doudizhu", 1, seed=0).view(0)) == "bid3"
    assert endpoint.requests[0].items() >= {
        ("max_completion_tokens", 900),
        ("reasoning_effort", "low"),
    }


@pytest.mark.parametrize(
    ("setting", "for_this_url", "sent"),
    [("", False, None), (",key_env=MINE", False, "Bearer mine"), ("", True, f"Bearer {KEY}")],
)
def test_an_endpoint_gets_only_what_was_named_for_it(
    endpoint, monkeypatch, setting, for_this_url, sent
):
    others = "ORG_ID", "PROJECT_ID", "ADMIN_KEY", "WEBHOOK_SECRET"
    for name in others:
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private")
    monkeypatch.setenv("MINE", "mine")
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url if for_this_url else "")
    agents.load(f"llm:tiny,url={endpoint.url}{setting}").act(
        envs.make_batch("sasaki", 1, seed=0).view(0)
    )
    (headers,) = endpoint.headers
    assert (headers["Authorization"], "private" in str(headers)) == (sent, False)


def test_more_deals_pay_only_for_what_is_missing(endpoint, tmp_path):
    for deals, settings in ((2, ""), (3, ",concurrency=1")):
        results = kkota.benchmark(endpoint.name + settings, "sasaki-v1", deals=deals, out=tmp_path)
        assert len(endpoint.requests) == results["agents"][0]["answers"]["asked"]
    assert results["score"] == kkota.benchmark(Picks(-1), "sasaki-v1", deals=3)["score"]


def test_another_model_under_the_same_name_is_refused(endpoint, tmp_path):
    points(endpoint.name, out=tmp_path)
    endpoint.model = "tiny-2"
    with pytest.raises(envs.BadInput, match="'tiny-2' answers now, and 'tiny-1' gave"):
        points(endpoint.name, deals=4, out=tmp_path)
    assert kkota.read_results(tmp_path)["deals"] == 3


def test_a_function_for_another_model_is_another_agent(tmp_path):
    def asking(model):
        return agents.TextAgent(lambda prompt: last_legal(prompt) if model else "")

    points(asking("small"), out=tmp_path)
    points(asking("small"), deals=4, out=tmp_path)
    with pytest.raises(envs.BadInput, match="has changed"):
        points(asking("large"), deals=5, out=tmp_path)


def test_the_limit_is_on_the_move_and_not_on_each_try(endpoint):
    endpoint.status, endpoint.retry_after_ms = lambda _: 429, 400
    with pytest.raises(envs.BadInput, match="status 429"):
        points(f"{endpoint.name},concurrency=1", move_seconds=1)
    assert len(endpoint.requests) <= 3


@pytest.mark.slow
def test_an_interrupt_does_not_wait_for_the_endpoint(endpoint, tmp_path):
    endpoint.status = lambda _: endpoint.closing.wait() and 500
    flags = "--game", "sasaki", "--out", tmp_path, "--agents", endpoint.name, "greedy"
    command = python("-m", "kkota", "evaluate", *flags)
    wait_until(lambda: endpoint.requests)
    command.send_signal(signal.SIGINT)
    assert "To go on, repeat the command" in output_of(command, 130, seconds=100)


@pytest.mark.slow
def test_a_text_agent_inside_a_named_class_is_counted_and_pays_once(tmp_path):
    (tmp_path / "bot.py").write_text(
        "import agents\nfrom tests.endpoint import last_legal\n"
        "def ask(prompt):\n print('paid\\n', end='')\n return last_legal(prompt)\n"
        "class Bot(agents.TextAgent):\n def __init__(self): super().__init__(ask)"
    )
    for deals in (2, 3):
        answers = points(f"bot={tmp_path / 'bot.py'}", deals=deals, out=tmp_path / "out")[1]
    assert (tmp_path / "out/logs/bot.log").read_text().count("paid") == answers["asked"] > 0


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
    assert (endpoint.headers[0]["Authorization"], endpoint.requests[0]["model"]) == (
        f"Bearer {KEY}",
        "tiny",
    )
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
