"""An OpenAI-compatible server on loopback, with scripted replies and a log of requests."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

USAGE = {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13}


@dataclass
class Says:
    """A reply. `logprobs` are those of its first token. With no `finish`, the stream just breaks off."""

    text: str
    finish: str | None = "stop"
    logprobs: dict[str, float] = field(default_factory=dict)

    def chunks(self, request):
        choice = {"index": 0, "delta": {"content": self.text}}
        if self.logprobs and request.get("logprobs"):
            top = [{"token": token, "logprob": logprob} for token, logprob in self.logprobs.items()]
            choice["logprobs"] = {"content": [top[0] | {"top_logprobs": top}]}
        yield {"choices": [choice]}
        if self.finish:
            yield {"choices": [{"index": 0, "delta": {}, "finish_reason": self.finish}]}
            yield {"choices": [], "usage": USAGE}


@dataclass
class Thinks:
    """A reply after `tokens` of thought, which count against the request's cap.

    `shown` is the field of the reply that holds the thoughts, or None if they are hidden.
    """

    answer: Says
    shown: str | None = "reasoning"
    tokens: int = 500
    thoughts: str = "It could be a violin. No."

    def chunks(self, request):
        has_room = (request.get("max_tokens") or request["max_completion_tokens"]) > self.tokens
        if self.shown == "content":
            yield from Says(f"<think>{self.thoughts}", None).chunks(request)
            if has_room:
                yield from Says("</think>\n", None).chunks(request)
        elif self.shown:
            yield {"choices": [{"index": 0, "delta": {self.shown: self.thoughts}}]}
        ending = self.answer if has_room else Says("", "length")
        yield from ending.chunks(request)


@dataclass
class Refuses:
    """An error. Gemini's body is `listed`."""

    status: int
    message: str = "Refused."
    listed: bool = False

    def body(self):
        error = {"error": {"message": self.message}}
        return [error] if self.listed else error


@dataclass
class Sends:
    """A body, as it is."""

    body: str
    media_type: str = "text/event-stream"

    @classmethod
    def events(cls, *chunks):
        return cls("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks))


def parts_of(request):
    """The type of each part of the last message."""
    return [part["type"] for part in request["messages"][-1]["content"]]


def text_of(request):
    content = request["messages"][-1]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


class Loopback:
    """Replies from `queue` while it lasts, and then from `respond`."""

    def __init__(self, key="sk-test-0123456789abcdef"):
        self.key = key
        self.keys_seen = set()
        self.requests = []
        self.queue = []
        self.respond = lambda request: "Yes."
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.script = self
        self.address = f"http://127.0.0.1:{self.server.server_port}/v1"

    def __enter__(self):
        Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.script.requests.append({"get": self.path})
        self.send(200, "application/json", json.dumps({"data": [{"id": "served"}]}))

    def do_POST(self):
        script = self.server.script
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        script.requests.append(request)
        script.keys_seen.add(self.headers["Authorization"].removeprefix("Bearer "))
        reply = script.queue.pop(0) if script.queue else script.respond(request)
        if isinstance(reply, Refuses):
            self.send(reply.status, "application/json", json.dumps(reply.body()))
        elif isinstance(reply, Sends):
            self.send(200, reply.media_type, reply.body)
        else:
            chunks = (Says(reply) if isinstance(reply, str) else reply).chunks(request)
            events = (f"data: {json.dumps(chunk | {'model': 'served-1'})}\n\n" for chunk in chunks)
            self.send(200, "text/event-stream", events)

    def send(self, status, media_type, body):
        """Send a text, or each of several as it comes."""
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            for piece in [body] if isinstance(body, str) else body:
                self.wfile.write(piece.encode())

    def log_message(self, *_):
        pass
