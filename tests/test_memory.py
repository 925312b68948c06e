"""What does not fit gives one message, and a plan of any size starts. Each runs in 2 GiB."""

import struct
import sys

import pytest

from tests.helpers import output_of, python

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's memory limit"),
]
CAPPED = """
import resource, envs, kkota.cli
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
def run(command):
    print("status", kkota.cli.main(command.split()))
"""


def capped(code, folder):
    environment = {"MALLOC_ARENA_MAX": "2", "OPENBLAS_NUM_THREADS": "1"}
    return output_of(python("-c", CAPPED + code, cwd=folder, env=environment))


def test_too_much_gives_one_message(tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.write(struct.pack("<Q", 2) + b"{}")
        file.truncate(3 << 30)
    train = "train --game sasaki --steps 1 --threads 1 --set"
    output = capped(
        f"""
run("evaluate --game sasaki --agents huge rule")
try:
    envs.make_batch("sasaki", 1 << 20)
except envs.BadInput as error:
    print(error)
run("{train} update.deals=65536")
run("{train} network.width=2048 --set network.layers=16")
""",
        tmp_path,
    )
    causes = "cannot load huge", "1,048,576 deals", "update.deals=65536", "network.width=2048"
    assert all(cause in output for cause in causes), output
    assert output.count("status 2") == 3 and "Traceback" not in output


def test_the_largest_plan_plays_its_first_chunks(tmp_path):
    code = """
from kkota.arena.store import Store
Store.put = lambda *_: exit(print("played"))
run("evaluate --game sasaki --deals 10000000 --agents" + " greedy" * 64)
"""
    assert "played" in capped(code, tmp_path)
