import json
import shlex
import shutil
import signal
import sys
from pathlib import Path

import gymnasium
import psutil
import pytest

import agents
import envs
import kkota
from tests.helpers import ROOT, contents, output_of, python, wait_until

BOT = Path(__file__).with_name("bot.py")


def bot(fault, mark):
    return "exec:" + shlex.join([sys.executable, "-S", str(BOT), fault, f"mark-{mark.name}"])


def alive(mark):
    listed = psutil.process_iter(["cmdline"])
    return [p for p in listed if f"mark-{mark.name}" in (p.info["cmdline"] or ())]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="the example needs Node.js")
def test_the_example_program_is_exactly_its_python_class(game, monkeypatch):
    monkeypatch.chdir(ROOT)
    entrants = ["exec:node examples/my_agent.js,copies=3", "examples/my_agent.py:Shedder", "rule"]
    results = kkota.evaluate(game, entrants, deals=30)
    twins, program, original = (match["points"]["mean"] for match in results["matches"])
    assert twins == 0 != program == original
    assert results["agents"][0]["sha256"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crashes", "ended with status 1 before it answered; its errors end with 'my own error'"),
        ("vanishes", "ended with status 4 before it answered"),
        ("hangs", "took more than 1 second over"),
        ("floods", "wrote over 65,536 bytes"),
        ("babbles", "answered 'hello', not a line like"),
        ("cheats", "chose the illegal move 'bid3'"),
        ("repeats", "more than one line"),
    ],
)
def test_a_faulty_program_is_stopped_and_named(cli, tmp_path, fault, cause):
    entrants = [f"mine={bot(fault, tmp_path)},copies=2", "greedy"]
    flags = "--game", "sasaki", "--deals", 20, "--move-seconds", 1, "--out", "out"
    status, output = cli("evaluate", *flags, "--agents", *entrants)
    assert (status, "the agent 'mine'" in output, cause in output) == (2, True, True), output
    assert envs.view_from(tmp_path / "out" / "failure.json").legal_moves
    wait_until(lambda: not alive(tmp_path))


def test_a_program_may_write_much_to_its_errors(tmp_path):
    assert kkota.evaluate("sasaki", [bot("logs", tmp_path), "greedy"], deals=10)["matches"]
    wait_until(lambda: not alive(tmp_path))


@pytest.mark.slow
def test_no_program_outlives_a_killed_command(tmp_path):
    entrants = bot("none", tmp_path), "greedy"
    flags = "--game", "sasaki", "--deals", 100_000, "--workers", 1, "--out", tmp_path / "out"
    command = python("-m", "kkota", "evaluate", *flags, "--agents", *entrants)
    wait_until(lambda: len(alive(tmp_path)) > 1)
    command.send_signal(signal.SIGKILL)
    command.communicate()
    wait_until(lambda: not alive(tmp_path))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("exec:", "needs a command"), ("exec:no-such-bot", "not found"), ("exec:'a", "quotation")],
)
def test_a_bad_command_is_refused(name, cause):
    with pytest.raises(envs.BadInput, match=cause):
        agents.load(name)


@pytest.mark.parametrize("name", ["exec:touch ran", "llm:m,url=http://127.0.0.1:1/v1"])
def test_a_config_cannot_name_a_program_or_an_endpoint(cli, tmp_path, name):
    config = f'game = "sasaki"\nsteps = 100\n[pool]\nopponents = [{json.dumps(name)}]'
    (tmp_path / "run.toml").write_text(config)
    status, output = cli("train", "--config", "run.toml")
    assert (status, "config" in output, (tmp_path / "ran").exists()) == (2, True, False)


@pytest.mark.parametrize("prefix", ["exec", "llm", "sb3", "zoo"])
def test_a_users_file_may_be_named_like_a_prefix(tmp_path, monkeypatch, prefix):
    (tmp_path / f"{prefix}.py").write_text("class Bot:\n    def act(self, view): return 'mine'")
    monkeypatch.chdir(tmp_path)
    assert agents.load(f"{prefix}.py:Bot", "sasaki").act(None) == "mine"
    with pytest.raises(envs.BadInput):
        agents.load(f"{prefix}:Bot", "sasaki")


def test_a_program_ends_with_its_seat_environment(tmp_path):
    env = gymnasium.make("kkota/SasakiSeat-v0", opponents=bot("none", tmp_path))
    env.reset(seed=0)
    while not alive(tmp_path):
        env.step(env.unwrapped.action_masks().argmax())
    env.close()
    wait_until(lambda: not alive(tmp_path))


def test_a_list_of_cards_is_read(tmp_path):
    results = kkota.evaluate("sasaki", [bot("lists", tmp_path), bot("none", tmp_path)], deals=4)
    assert results["matches"][0]["points"]["mean"] == 0


@pytest.mark.slow
def test_an_interrupt_does_not_wait_for_a_program(tmp_path):
    entrants = f"{bot('hangs', tmp_path)},copies=2,seconds=9999", "greedy"
    command = python(
        "-m",
        "kkota",
        "evaluate",
        "--game",
        "sasaki",
        "--out",
        tmp_path / "out",
        "--agents",
        *entrants,
    )
    wait_until(lambda: len(alive(tmp_path)) > 3)
    command.send_signal(signal.SIGINT)
    assert "Interrupted" in output_of(command, 130, seconds=100)
    wait_until(lambda: not alive(tmp_path))


TELLER = """
import os, sys
class Teller:
    def act(self, view):
        open("seen", "w").write(" ".join(os.environ.values()))
        raise RuntimeError(os.environ["MY_KEY"])
if __name__ == "__main__":
    print(dict(os.environ), file=sys.stderr)
    Teller().act(None)
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", [f"exec:{shlex.quote(sys.executable)} teller.py", "teller.py"])
def test_a_process_gets_only_the_credentials_that_were_named(cli, tmp_path, monkeypatch, name):
    (tmp_path / "teller.py").write_text(TELLER)
    for variable in ("OPENAI_API_KEY", "HF_TOKEN", "AWS_SESSION", "PGPASSWORD", "KKOTA_TOKEN"):
        monkeypatch.setenv(variable, "not-for-it")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:not-for-it@db/x")
    monkeypatch.setenv("MY_KEY", "named-for-it")
    monkeypatch.setenv("DEPTH", "a-setting")
    flags = "--game", "sasaki", "--deals", 2, "--out", "out"
    status, output = cli(
        "evaluate", *flags, "--agents", f"{name},pass_env=MY_KEY", "rule", "greedy"
    )
    seen = (tmp_path / "seen").read_text()
    assert ("not-for-it" in seen, "named-for-it" in seen) == (False, True)
    assert ("a-setting" in seen) == (name == "teller.py")
    assert (status, "RuntimeError: [the key]" in output) == (3, True)
    assert "for-it" not in output + str(contents(tmp_path / "out"))
