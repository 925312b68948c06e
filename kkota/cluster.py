"""Connecting to Ray, with its reporting off."""

import logging
import os
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

from agents.outside.extras import need
from envs import BadInput
from envs.checks.errors import brief

QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # Ray reads it on Linux too
CONNECT_SECONDS = 5
SECONDS_FOR_A_NODE = 60  # to come back, or to be replaced


def check_address(address: str) -> None:
    """Ray itself retries an address that does not answer for many minutes."""
    if address in ("local", "auto"):
        return
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise BadInput(f"ray must be local, auto or HOST:PORT, not {brief(address)}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise BadInput(f"no Ray cluster answers at {brief(address)}: {error}") from None


def without_dashboard_process() -> AbstractContextManager[Any]:
    """Ray starts it even with the dashboard and usage reports off, and it probes cloud metadata."""
    return patch("ray._private.node.Node.start_api_server")


def _on_loopback() -> AbstractContextManager[Any]:
    """Ray reads the variable as it is imported, which the caller may have done before."""
    return patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False, create=True)


def require(ray: Any, needs: Mapping[str, float]) -> None:
    """Ray itself waits for ever for cores and GPUs that the cluster lacks."""
    deadline = time.monotonic() + SECONDS_FOR_A_NODE
    while True:
        has = ray.cluster_resources()
        if not (short := [name for name in needs if has.get(name, 0) < needs[name]]):
            return
        lost = sum(not node["Alive"] for node in ray.nodes())
        name = short[0]
        cause = f"the workers need {needs[name]:g} {name}s, and Ray has {has.get(name, 0):g}"
        if not lost:
            raise BadInput(cause)
        if time.monotonic() > deadline:
            raise ConnectionError(f"a Ray node is lost: {cause}. What was saved is kept")
        time.sleep(1)


def next_done(ray: Any, running: list[Any], needs: Mapping[str, float]) -> Any:
    while not (done := ray.wait(running, timeout=5)[0]):
        require(ray, needs)
    return done[0]


@contextmanager
def connected(address: str, workers: int) -> Iterator[Any]:
    """Yields the `ray` module. A connection that the caller had made is used, and left open."""
    environment = dict(QUIET)
    if address == "local":
        paths = [str(Path(__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
        environment |= LOOPBACK_ONLY | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    with patch.dict(os.environ, environment):
        yield from _connection(address, workers)


def _connection(address: str, workers: int) -> Iterator[Any]:
    ray = need("ray", "ray", "--ray")
    if ray.is_initialized():
        yield ray
        return
    check_address(address)
    options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == "local":
        options.update(num_cpus=workers, include_dashboard=False, _node_ip_address="127.0.0.1")
        options.update(object_store_memory=(128 + 32 * workers) << 20)
    try:
        with without_dashboard_process(), _on_loopback() if address == "local" else nullcontext():
            ray.init(address, **options)
    except ConnectionError as error:
        raise BadInput(f"cannot connect to Ray at {brief(address)}: {error}") from None
    try:
        cores = int(ray.cluster_resources().get("CPU", 0))
        if workers > cores:
            raise BadInput(f"{workers} workers need as many cores, and the cluster has {cores}")
        yield ray
    finally:
        ray.shutdown()
