"""`kkota play`."""

import socket
import threading
import webbrowser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.outside.extras import need
from envs import BadInput
from envs.checks.errors import whole_number
from kkota import cores
from kkota.table.console import play_in_terminal
from kkota.table.sitting import Sitting
from kkota.terminal import say

LOOPBACK = "127.0.0.1"


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, whole_number("port", port, 0, 65535)))
    except OSError as error:
        raise BadInput(f"cannot listen on port {port}: {error.strerror}") from None


def server_for(sitting: Sitting, listener: socket.socket) -> Any:
    import uvicorn

    from kkota.table.server import make_app

    # Accepted sockets inherit this. Without it, a small reply can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = make_app(sitting, listener.getsockname()[1])
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", proxy_headers=False))


def play(
    game: str,
    opponents: Sequence[str],
    rules: Mapping[str, Any],
    terminal: bool,
    port: int,
    no_browser: bool,
    seed: int | None,
    out: str | None,
) -> None:
    for module in () if terminal else ("fastapi", "uvicorn"):
        need(module, "table", "the table in a browser (unlike --terminal)")
    sitting = Sitting(game, opponents, rules, seed, Path(out or Path("results", "table")))
    with cores.one_torch_thread():
        if terminal:
            say(f"Finished deals are saved in {sitting.out}.")
            play_in_terminal(sitting)
            return
        with listen(port) as listener:
            server = server_for(sitting, listener)
            address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
            say(f"The table is at {address} (Ctrl-C closes it).")
            say(f"Finished deals are saved in {sitting.out}.")
            if not no_browser:
                threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            server.run([listener])
