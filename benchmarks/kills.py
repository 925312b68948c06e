"""A run killed again and again at random moments, against one that never stopped."""

import argparse
import random
import subprocess
import tempfile
import time
from pathlib import Path

from common import kkota_command

SETTINGS = "checkpoint_seconds=0", "network.width=32", "update.deals=64", "update.minibatches=4"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    kills = parser.parse_args().kills
    flags = ["--game", "sasaki", "--steps", 12_000 * kills, "--threads", 2]
    flags += [word for setting in SETTINGS for word in ("--set", setting)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with tempfile.TemporaryDirectory() as folder:
        whole, broken = Path(folder, "whole"), Path(folder, "broken")
        subprocess.run(kkota_command("train", *flags, "--out", whole), check=True, **quiet)
        arguments, killed, mid_write = [*flags, "--out", broken], 0, 0

        def saved() -> set[str]:
            return {path.name for path in broken.glob("agents/*.safetensors")}

        while killed < kills:
            before = saved()
            with subprocess.Popen(kkota_command("train", *arguments), **quiet) as run:
                # Most kills land among updates and saves, and some while the process starts.
                early, started = killed and random.random() < 0.15, time.monotonic()
                while not early and saved() == before and run.poll() is None:
                    time.sleep(0.002)
                time.sleep(random.uniform(0, 4 if early else 0.1))
                assert run.poll() is None, (
                    f"it ended by itself after {time.monotonic() - started:.0f} s"
                )
                run.kill()
            killed, arguments = killed + 1, ["--resume", broken]
            mid_write += any(broken.rglob("*.partial"))
        subprocess.run(kkota_command("train", *arguments), check=True, **quiet)
        same = len({(run / "agent.safetensors").read_bytes() for run in (whole, broken)}) == 1
        print(f"{killed} kills, {mid_write} with a file half written: identical weights: {same}")


if __name__ == "__main__":
    main()
