"""`kkota play`."""

import secrets
import threading
import webbrowser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console

from agents.outside.extras import need
from kkota import cores
from kkota.table.console import play_in_terminal
from kkota.table.sitting import Sitting
from kkota.terminal import say


def play(
    game: str,
    opponents: Sequence[str],
    rules: Mapping[str, Any],
    terminal: bool,
    host: str,
    port: int,
    no_browser: bool,
    seed: int | None,
    out: str | None,
    study: str | None,
) -> None:
    for module in () if terminal else ("fastapi", "uvicorn"):
        need(module, "table", "the table in a browser (unlike --terminal)")
    sitting = Sitting(game, opponents, rules, seed, Path(out or Path("results", "table")), study)
    if study:
        Console().clear()  # the command names the opponents
    with cores.one_torch_thread():
        if terminal:
            say(f"Finished deals are saved in {sitting.out}.")
            play_in_terminal(sitting)
            return
        from kkota import web
        from kkota.table.server import make_app

        key = None if web.is_loopback(host) else secrets.token_hex(8)
        with web.listen(port, host) as listener:
            addresses = [one + f"?key={key}" * bool(key) for one in web.addresses_of(listener)]
            app = make_app(sitting, listener.getsockname()[1], key)
            say(f"The table is at {' or '.join(addresses)} (Ctrl-C closes it).")
            say(f"Finished deals are saved in {sitting.out}.")
            if not no_browser and key is None:  # a browser's arguments would show the key
                threading.Thread(target=webbrowser.open, args=addresses, daemon=True).start()
            web.server_for(app).run([listener])
