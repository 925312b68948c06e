"""The JavaScript example, served as plain files on loopback."""

import os
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "portable"
LOAD_PLAYER = """async (name) => {
  const model = new Uint8Array(await (await fetch(name + ".onnx")).arrayBuffer());
  const { loadPlayer } = await import("./kkota.js");
  window.play = await loadPlayer(model, await (await fetch(name + ".json")).json());
}"""


@contextmanager
def static_site(models):
    class Files(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            file = super().translate_path(path)
            exported = models / os.path.basename(file)
            return str(exported) if exported.is_file() else file

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=EXAMPLE)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
