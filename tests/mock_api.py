"""A scripted OpenAI-compatible endpoint on loopback."""

import html
import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A whole HTTP response, for a reply that is more than plain content."""

    body: dict | str
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Endpoint:
    url: str = ""
    requests: list[dict] = field(default_factory=list)
    authorizations: list[str | None] = field(default_factory=list)


def completion(content: str | None, finish_reason: str = "stop", refusal: str | None = None) -> Raw:
    message = {"role": "assistant", "content": content, "refusal": refusal}
    return Raw({"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]})


def error(status: int, code: str | None = None, message: str = "No.", retry_after: float = 0.001) -> Raw:
    return Raw({"error": {"message": message, "code": code}}, status, {"Retry-After": str(retry_after)})


def judged_text(request: dict) -> str:
    """The generation that a judge's request asks about, without the rubric and the question."""
    return html.unescape(re.search(r"<text>\n(.*)\n</text>", request["messages"][-1]["content"], re.DOTALL)[1])


@contextmanager
def serve(reply: Callable[[dict], str | Raw]) -> Iterator[Endpoint]:
    endpoint = Endpoint()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            endpoint.requests.append(request)
            endpoint.authorizations.append(self.headers["Authorization"])
            answer = reply(request)
            response = completion(answer) if isinstance(answer, str) else answer
            body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
            headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
            with suppress(ConnectionError):  # a client that timed out has gone
                self.send_response(response.status)
                for name, value in (headers | response.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        endpoint.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield endpoint
        finally:
            server.shutdown()
