"""Run by test_ray.py, inside a network namespace that has no route out."""

import contextlib
import io
import ipaddress
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import envs
import kkota
from kkota import cluster
from kkota.training import monitor
from kkota.training.group import Group
from kkota.training.ray_group import RayGroup
from tests.bad_agents import Dies
from tests.helpers import ROOT, TINY
from tests.odd_parts import noisy

ODD = ROOT / "tests" / "odd_parts.py"
HEAD, SECOND = "10.77.0.1", "10.77.0.2"
RUN = {"game": "sasaki", "steps": 13_000, "workers": 2, "checkpoint_seconds": 0, "settings": TINY}
PARTS = {"trunk": f"{ODD}:Awkward", "algorithm": f"{ODD}:Reinforce", "reward": noisy}
MATCH = {"game": "doudizhu", "rules": {"bidding": False}, "deals": 510}  # two chunks
MATCH["agents"] = ["pretrained-1,temperature=1", "random"]
# As `ray start`, without this module's imports.
START_NODE = """
from kkota import cluster
from ray.scripts.scripts import main
with cluster.without_dashboard_process():
    main()
"""
monitor.GAMES = 48  # as in the other tests


def ip(*arguments, inside=None):
    entering = ["nsenter", "--net", "--target", str(inside)] if inside else []
    subprocess.run([*entering, "ip", *" ".join(arguments).split()], check=True)


def assert_same_as_without_ray(folder, address, disturb, run):
    """`disturb` runs before the third update."""
    real, updates, errors = RayGroup.update, [], io.StringIO()

    def update(self, number, progress):
        updates.append(number)
        if len(updates) == 3:
            disturb()
        return real(self, number, progress)

    RayGroup.update = update
    with contextlib.redirect_stderr(errors):
        on_ray = kkota.train(**run, ray=address, out=folder / "ray")
    RayGroup.update = real
    on_threads = kkota.train(**run, out=folder / "threads")
    assert Path(on_ray["agent"]).read_bytes() == Path(on_threads["agent"]).read_bytes()
    assert "A worker was lost" in errors.getvalue()
    assert kkota.evaluate(**MATCH, ray=address, workers=2) == kkota.evaluate(**MATCH, workers=1)


def replicas():
    return [
        p
        for p in psutil.process_iter(["cmdline"])
        if "ray::Replica" in "".join(p.info["cmdline"] or [])
    ]


def local(folder):
    # A second address, on which a careless server would also listen.
    ip("link add near type veth peer name far")
    ip(f"address add {HEAD}/24 dev near")
    ip("link set near up")

    def inspect_and_kill():
        for connection in psutil.net_connections("tcp"):
            address = ipaddress.ip_address(connection.laddr.ip)
            assert (getattr(address, "ipv4_mapped", None) or address).is_loopback, connection
        commands = [" ".join(p.cmdline()) for p in psutil.process_iter() if p.is_running()]
        assert not [c for c in commands if any(w.endswith("dashboard.py") for w in c.split())]
        assert replicas()[0].environ()["RAY_USAGE_STATS_ENABLED"] == "0"
        replicas()[0].kill()

    import ray  # noqa: F401  # as a caller may have, before Kkota can set its variables

    with cluster.connected("local", 2):
        run = {**RUN, "game": "doudizhu", "steps": 6000, **PARTS}
        assert_same_as_without_ray(folder, "local", inspect_and_kill, run)
        sweep = {**run, "vary": {"update.optimiser": ["soap", "adam"]}, "seeds": 1, "deals": 10}
        sweep["steps"], matches = 1, []
        for address, workers in (("local", 2), (None, 1)):
            where = {"ray": address, "workers": workers, "out": folder / f"sweep-{address}"}
            matches.append(kkota.sweep(**sweep | where)["matches"])
        assert matches[0] == matches[1]
        with pytest.raises(envs.BadInput, match="2 GPUs, and Ray has 0"):
            kkota.train(**RUN, ray="local", device="cuda", out=folder / "gpus")
        with pytest.raises(ChildProcessError, match="a Ray worker failed"):
            kkota.evaluate("sasaki", [Dies(), "greedy"], deals=2, ray="local")


def two_nodes(folder):
    os.environ.update(cluster.QUIET)
    import ray

    second = subprocess.Popen(["unshare", "--net", "sleep", "600"])
    while os.readlink(f"/proc/{second.pid}/ns/net") == os.readlink("/proc/self/ns/net"):
        time.sleep(0.01)
    ip(f"link add near type veth peer name far netns {second.pid}")
    for link, address, inside in (("near", HEAD, None), ("far", SECOND, second.pid)):
        ip(f"address add {address}/24 dev {link}", inside=inside)
        ip(f"link set {link} up", inside=inside)
        ip("link set lo up", inside=inside)
    memory = 100 << 20
    start = [sys.executable, "-c", START_NODE]
    start += ["start", "--num-cpus=1", f"--object-store-memory={memory}", "--disable-usage-stats"]
    subprocess.run(
        [*start, "--head", f"--node-ip-address={HEAD}", "--port=6399", "--include-dashboard=false"],
        check=True,
    )
    entering = ["nsenter", "--net", "--target", str(second.pid)]
    subprocess.run(
        [*entering, *start, f"--address={HEAD}:6399", f"--node-ip-address={SECOND}"], check=True
    )

    def kill_the_far_worker():
        by_namespace = {os.readlink(f"/proc/{p.pid}/ns/net"): p for p in replicas()}
        assert len(by_namespace) == len(ray.nodes()) == 2
        by_namespace[os.readlink(f"/proc/{second.pid}/ns/net")].kill()

    assert_same_as_without_ray(folder, f"{HEAD}:6399", kill_the_far_worker, RUN)

    def lose_the_far_node(self, number, progress):
        far = os.readlink(f"/proc/{second.pid}/ns/net")
        for process in psutil.process_iter():
            with contextlib.suppress(OSError):
                # With its last process, the namespace and the head's own link would go too.
                if os.readlink(f"/proc/{process.pid}/ns/net") == far and process.pid != second.pid:
                    process.kill()
        return Group.update(self, number, progress)

    RayGroup.update, cluster.SECONDS_FOR_A_NODE = lose_the_far_node, 1
    with pytest.raises(ConnectionError, match="node is lost"):
        kkota.train(**RUN, ray=f"{HEAD}:6399", out=folder / "lost")


if __name__ == "__main__":
    ip("link set lo up")
    assert subprocess.check_output(["ip", "route"]) == b""
    {"local": local, "two_nodes": two_nodes}[sys.argv[1]](Path(sys.argv[2]))
    print("scenario passed")
