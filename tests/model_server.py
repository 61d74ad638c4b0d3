"""A scripted OpenAI-compatible server on loopback.

with ModelServer() as server:
    server.use(monkeypatch)          # or pass `server.environment` to a process
    server.reply({"summary": "..."})  # JSON, plain text, or a function of the request
    server.fail(429)
    ...
    assert "FR-01" in server.requests[0].prompt

Steps are served in order. A request past the end of the script gets HTTP 400.
"""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 1000, "completion_tokens": 200, "total_tokens": 1200}


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        """Every message's text, the instructions included."""
        return "\n\n".join(message["content"] for message in self.body["messages"])


class ModelServer:
    def __init__(self):
        self.requests = []
        self._script = deque()
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.answer = self._answer
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def environment(self):
        """The variables that point vcsdd at this server, with no retries."""
        return {"VCSDD_LLM_BASE_URL": self.url, "VCSDD_LLM_MODEL": "scripted", "VCSDD_LLM_MAX_RETRIES": "0"}

    def use(self, monkeypatch):
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)
        return self

    def reply(self, content, *, finish_reason="stop", refusal=None, usage=USAGE):
        """Queue a completion. `content` is text, JSON, or a function that makes either from the request."""

        def step(request):
            given = content(request) if callable(content) else content
            text = given if given is None or isinstance(given, str) else json.dumps(given)
            message = {"role": "assistant", "content": text, "refusal": refusal}
            choice = {"index": 0, "message": message, "finish_reason": finish_reason}
            head = {"id": "scripted", "object": "chat.completion", "created": 0}
            # A real server's count grows with the prompt.
            counted = (
                usage | {"prompt_tokens": max(1000, len(re.findall(r"\w+|[^\w\s]+", request.prompt)))}
                if usage is USAGE
                else usage
            )
            return 200, {**head, "model": request.body["model"], "choices": [choice], "usage": counted}

        self._script.append(step)

    def fail(self, status, message="scripted failure", code=None):
        self.send(status, {"error": {"message": message, "code": code}})

    def send(self, status, body):
        """Queue any response at all: text, or JSON."""
        self._script.append(lambda _: (status, body))

    def hang(self):
        """Queue a request that is never answered."""
        self._script.append(lambda _: self._closing.wait() and None)

    def _answer(self, request):
        self.requests.append(request)
        if not self._script:
            return 400, {"error": {"message": "the script has no more replies"}}
        return self._script.popleft()(request)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.answer(Request(self.path, headers, body))
        if answer is None:
            return
        status, content = answer
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(content, str) else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
