"""A server of the Chat Completions API on the loopback interface, whose answers a test decides."""

import json
import math
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(chances=None, text=None, **choice):
    """`chances` are those of the first token, and without them the reply has no log-probabilities."""
    text = max(chances, key=chances.get) if chances and text is None else text
    listed = [{"token": token, "logprob": math.log(chance), "bytes": None} for token, chance in (chances or {}).items()]
    logprobs = {"content": [{"token": text, "logprob": 0, "bytes": None, "top_logprobs": listed}]} if chances else None
    message = {"role": "assistant", "content": text, "refusal": choice.pop("refusal", None)}
    choice = {"index": 0, "finish_reason": "stop", "message": message, "logprobs": logprobs} | choice
    return 200, {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}


def yes(chance):
    return completion({"Yes": chance, "No": 1 - chance})


def failure(status, message, code=None):
    return status, {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": code}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"path": self.path, "key": self.headers["Authorization"]})
        status, body = self.server.answer(request["messages"][0]["content"], request)
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "retry-after-ms": "1"}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]

    def learner(self, options=""):
        return f'ask("m", url = "http://127.0.0.1:{self.server_port}/v1"{options})'


@contextmanager
def serving():
    """Set its `answer` to a function from the prompt and the whole request to a status and a body."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
