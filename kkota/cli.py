"""The command line. It imports nothing heavy until a command runs."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from kkota.version import VERSION

GAME_HELP = "sasaki or doudizhu"
AGENT_HELP = (
    "random, greedy, rule, rlcard, pretrained, easy, medium, hard, zoo:NAME, a run's folder,"
    " portable, adaptive, FILE.safetensors, FILE.onnx, search:AGENT, douzero:FOLDER, sb3:FILE,"
    " FILE.py[:Class], exec:COMMAND or llm:MODEL,url=URL; each as [LABEL=]NAME[,KEY=VALUE...]"
)
BAD_INPUT, FAILED, WITHDRAWN, INTERRUPTED = 2, 1, 3, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def _add_pairs(parser: argparse.ArgumentParser, flag: str, what: str, form: str = "VALUE") -> None:
    parser.add_argument(flag, action="append", default=[], metavar=f"KEY={form}", help=what)


def _add_rules(parser: argparse.ArgumentParser) -> None:
    _add_pairs(parser, "--rule", "a game option; repeatable")


def _add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="how many workers, a core each")
    parser.add_argument("--ray", metavar="local|ADDRESS", help="run the workers on Ray")


def _add_job(parser: argparse.ArgumentParser, deals: str) -> None:
    parser.add_argument("--deals", type=int, default=argparse.SUPPRESS, help=deals)
    parser.add_argument("--out", metavar="FOLDER", help="by default, a new one in results/")
    _add_workers(parser)


def _add_match_options(parser: argparse.ArgumentParser, deals: int) -> None:
    _add_job(parser, f"deals a match ({deals})")
    parser.add_argument("--seed", type=int, default=argparse.SUPPRESS, help="decides the deals (0)")
    _add_rules(parser)


def _add_time_limit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--move-seconds",
        type=float,
        metavar="S",
        help="the limit on an outside agent's move (30; 300 for llm:)",
    )


def _add_entrants(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument("--game", required=required, help=GAME_HELP)
    parser.add_argument(
        "--agents", nargs="+", default=[], required=required, metavar="AGENT", help=AGENT_HELP
    )
    _add_time_limit(parser)
    parser.add_argument(
        "--series", type=int, metavar="N", help="keep the same players for so many deals in a row"
    )
    parser.add_argument(
        "--strict", action="store_true", help="stop when an agent fails, and do not withdraw it"
    )


def _add_train(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("--game", help=GAME_HELP)
    parser.add_argument("--config", metavar="FILE", help="a TOML file, or a shipped config's name")
    _add_pairs(parser, "--set", "a config key; repeatable")
    parser.add_argument("--minutes", type=float, help="the run's total training time")
    parser.add_argument("--steps", type=int, help="the run's total game moves, forced ones too")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--threads", type=int, metavar="N", help="by default all cores, up to 4")
    parser.add_argument("--device", help="a torch device: cpu (the default), cuda, mps")
    parser.add_argument("--start-from", metavar="AGENT", help="fine-tune a saved agent")
    parser.add_argument(
        "--imitate", metavar="FILE[,player=NAME]", help="learn saved deals' moves, not by self-play"
    )
    parser.add_argument("--distil", metavar="AGENT", help="learn this agent's policy and values")
    parser.add_argument("--out", metavar="FOLDER", help=f"by default, a new one in {what}s/")
    parser.add_argument("--resume", metavar=what.upper(), help=f"go on with a {what}")
    _add_workers(parser)
    _add_rules(parser)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="kkota", description="Train, compare and play Sasaki and Dou Dizhu agents."
    )
    parser.add_argument("--version", action="version", version=f"kkota {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose.capitalize() + ".")

    _add_train(command("train", "train an agent by self-play, imitation or distillation"), "run")

    sweep = command("sweep", "train some settings with several seeds each, and compare them")
    varied = "a config key and its values; with several, every combination is trained"
    _add_pairs(sweep, "--vary", varied, "A,B")
    sweep.add_argument("--seeds", type=int, metavar="N", help="runs of each setting (5)")
    sweep.add_argument("--deals", type=int, help="deals in each final match (2000)")
    _add_train(sweep, "sweep")

    exploit = command("exploit", "train a best response to an agent, and measure what it wins")
    exploit.add_argument("agent", help=AGENT_HELP)
    exploit.add_argument(
        "--deals", type=int, default=argparse.SUPPRESS, help="deals in the final match (10000)"
    )
    _add_train(exploit, "result")

    evaluate = command("evaluate", "play a round robin on duplicate deals")
    _add_entrants(evaluate, required=False)
    evaluate.add_argument("--seating", help="sides or solo; by default sides, where they are dealt")
    evaluate.add_argument("--save-deals", action="store_true", help="write games.jsonl")
    evaluate.add_argument(
        "--extend", metavar="FOLDER", help="add agents or deals to a finished tournament"
    )
    evaluate.add_argument(
        "--until-decided", action="store_true", help="stop a match early; --deals is then the most"
    )
    evaluate.add_argument("--deal-file", metavar="FILE", help="play its deals, from their start")
    _add_match_options(evaluate, 2000)

    benchmark = command("benchmark", "score an agent on a frozen suite")
    benchmark.add_argument("agent", help=AGENT_HELP)
    benchmark.add_argument(
        "--suite", required=True, help="sasaki-v1, doudizhu-v1 or doudizhu-auction-v1"
    )
    _add_time_limit(benchmark)
    _add_job(benchmark, "only the suite's first deals")

    ladder = command("ladder", "rate a run's earlier agents, to see whether it still learns")
    ladder.add_argument("run", help="the run's folder")
    ladder.add_argument("--rungs", type=int, default=6, help="how many of them (%(default)s)")
    ladder.add_argument(
        "--baselines", nargs="*", metavar="AGENT", help="by default greedy and rule"
    )
    _add_match_options(ladder, 1000)

    partnership = command("partnership", "measure how agents play as partners")
    _add_entrants(partnership)
    partnership.add_argument("--opponent", default="rule", metavar="AGENT", help="(%(default)s)")
    partnership.add_argument(
        "--partners",
        nargs="+",
        default=[],
        metavar="AGENT",
        help="strangers: zoo-v1, zoo-v2, or any agents",
    )
    partnership.add_argument(
        "--signals",
        action="store_true",
        help="find the choices that tell a secret, and who listens",
    )
    _add_match_options(partnership, 2000)

    play = command("play", "play against agents, in a browser or the terminal")
    play.add_argument("--game", default="sasaki", help=GAME_HELP + " (%(default)s)")
    play.add_argument(
        "--opponents",
        "--agents",
        nargs="+",
        default=["medium"],
        metavar="AGENT",
        help="easy, medium, hard or any agent; one for all the other seats, or one each",
    )
    play.add_argument("--terminal", action="store_true", help="play without a browser")
    play.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets a phone in, with a key")
    play.add_argument("--port", type=int, default=0, help="by default, any free one")
    play.add_argument("--no-browser", action="store_true", help="only print the address")
    play.add_argument("--seed", type=int, help="decides the deals")
    play.add_argument("--out", metavar="FOLDER", help="where finished deals are saved")
    play.add_argument("--study", metavar="ID", help="a blind table, for this person in a study")
    _add_rules(play)

    replay = command("replay", "step through a saved deal, with an agent's opinion of each move")
    advise = command("advise", "rank the moves, from what one person at a table knows")
    review = command(
        "review", "say what each choice of a deal cost, or where a player loses points"
    )
    for reader in (replay, advise, review):
        reader.add_argument("file", help="a deal file, or a folder of them")
        reader.add_argument("--agent", default="pretrained", help="whose opinion (%(default)s)")
        _add_rules(reader)
    replay.add_argument("--index", type=int, default=0, help="which deal of a .jsonl file, from 0")
    replay.add_argument("--all", action="store_true", help="do not wait for Enter between moves")
    review.add_argument("--seat", type=int, help="by default the deal's own seat, or else 0")
    review.add_argument("--player", metavar="NAME", help="only the seats of this player")
    review.add_argument("--index", type=int, help="only this deal of a file of many, from 0")
    review.add_argument("--samples", type=int, help="sets of hidden hands (96; 16 for many deals)")
    review.add_argument("--out", default=True, metavar="FILE", help="a new review-NUMBER.html")

    solve = command("solve", "find the best play when every hand is open")
    solve.add_argument("file", help="a file of deals or positions, or a folder of them")
    solve.add_argument("--index", type=int, help="only this deal of a file of many, from 0")
    solve.add_argument(
        "--limit",
        type=int,
        default=argparse.SUPPRESS,
        metavar="N",
        help="the most positions to look at in a deal (200000000, or a minute or two)",
    )
    solve.add_argument("--json", action="store_true", help="print a line of JSON for each deal")
    _add_rules(solve)

    export = command("export", "write an agent as one ONNX file that reads plain cards")
    export.add_argument("agent", help="portable, pretrained, a run's folder or FILE.safetensors")
    export.add_argument("--game", help=GAME_HELP + ", for a shipped agent")
    export.add_argument("--out", required=True, metavar="FILE", help="a new FILE.onnx")
    export.add_argument("--minutes", type=float, help="the time to distil, if that is needed")

    serve = command("serve", "answer POST /move over HTTP, for both games")
    serve.add_argument(
        "--agent",
        nargs="+",
        default=["pretrained"],
        metavar="[LABEL=]AGENT",
        help="whose moves (pretrained); a request may name a label, and the first is the default",
    )
    serve.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="a site whose pages may call the service; repeatable",
    )
    serve.add_argument("--port", type=int, default=8000, help="(%(default)s)")
    serve.add_argument("--host", default="127.0.0.1", help="another address needs KKOTA_TOKEN")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # whatever the locale, printing works
    options = vars(build_parser().parse_args(arguments))
    try:
        return _run(options.pop("command"), options)
    except KeyboardInterrupt as interruption:
        print(str(interruption) or "Interrupted.", file=sys.stderr)
        return int(getattr(interruption, "status", INTERRUPTED))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED


def _run(name: str, options: dict[str, object]) -> int:
    from envs import BadInput
    from kkota import commands
    from kkota.terminal import warn

    try:
        results = commands.run(name, options)
    except BrokenPipeError:
        raise
    except (BadInput, OSError, FloatingPointError, MemoryError) as error:
        for line in "\n".join(getattr(error, "__notes__", ())).splitlines():
            warn(line)  # the traceback of a user's code
        cause = str(error) or "there is not enough memory" * isinstance(error, MemoryError)
        warn(f"kkota {name}: error: {cause}")
        return BAD_INPUT if isinstance(error, BadInput) else FAILED
    return WITHDRAWN if isinstance(results, dict) and results.get("failed") else 0
