"""Real Ray, only ever inside network namespaces of the test's own."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest

import envs
from kkota import cluster
from tests.helpers import ROOT, output_of

# With its own process namespace too, all of Ray dies with the scenario.
ISOLATED = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]


def isolated():
    missing = [tool for tool in ("unshare", "nsenter", "ip") if not shutil.which(tool)]
    if missing:
        pytest.skip(f"no network namespace can be made without {', '.join(missing)}")
    command = ISOLATED + ([] if os.geteuid() == 0 else ["--map-root-user"])
    trial = subprocess.run(
        [*command, "ip", "link", "add", "type", "veth"], capture_output=True, text=True
    )
    if trial.returncode:
        pytest.skip(f"no network namespace can be made here: {trial.stderr.strip()}")
    return command


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["local", "two_nodes"])
def test_ray_gives_the_same_results_and_survives_a_lost_worker(scenario, tmp_path):
    command = [*isolated(), sys.executable, "-m", "tests.ray_scenarios", scenario, tmp_path]
    with tempfile.TemporaryDirectory() as short_path:  # for Ray's Unix sockets
        environment = {
            **os.environ,
            **cluster.QUIET,
            "PYTHONPATH": str(ROOT),
            "RAY_TMPDIR": short_path,
            "RAY_health_check_period_ms": "1000",  # so that a lost node is soon seen to be
            "RAY_TASK_MAX_RETRIES": "0",  # a task that dies on purpose would start four processes
        }
        process = subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert "scenario passed" in output_of(process)


@pytest.mark.parametrize("address", ["cluster", "host:port", "ray://host:1", ":6379", "host:99999"])
def test_a_malformed_address_is_refused_before_any_connection(address):
    with pytest.raises(envs.BadInput, match="HOST:PORT"):
        cluster.check_address(address)
