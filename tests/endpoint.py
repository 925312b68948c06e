"""A chat server on loopback, which records what it gets."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agents.outside import chat

KEY = "sk-never-to-be-saved"


def last_legal(prompt):
    listed = next(line for line in prompt.splitlines() if line.startswith("Legal moves: "))
    return "I could pass.\nMove: " + listed.split()[-1]


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.headers.append(self.headers)
            status = server.status(len(server.requests))
            server.answered += status == 200
        choices = [server.reply(request["messages"][0]["content"])]
        error = {"error": {"message": f"no, {self.headers['Authorization']}"}}
        body = json.dumps({"choices": choices, "model": server.model} if status == 200 else error)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", str(server.retry_after_ms))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    model, retry_after_ms, answered, request_queue_size = "tiny-1", 1, 0, 64

    def __init__(self, monkeypatch):
        super().__init__(("127.0.0.1", 0), Chat)
        self.requests, self.headers, self.monkeypatch = [], [], monkeypatch
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.name = f"llm:tiny,url={self.url},key_env=OPENAI_API_KEY"

    def status(self, number):
        return 200

    def reply(self, prompt):
        return {"message": {"role": "assistant", "content": last_legal(prompt)}}

    def handle_error(self, *_):
        """A client that was stopped has hung up."""

    def take_every_url(self):
        self.monkeypatch.setattr(chat, "_checked_url", lambda url: self.url)


@contextmanager
def serving(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Endpoint(monkeypatch) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
