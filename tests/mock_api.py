"""A scripted OpenAI-compatible endpoint on loopback."""

import html
import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A whole HTTP response, for a reply that is more than plain content."""

    body: dict | str
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class BatchApi:
    """Files and batches. A batch is at work when it is first looked at, and has ended at the next look."""

    files: dict[str, str] = field(default_factory=dict)
    batches: dict[str, dict] = field(default_factory=dict)
    queue_limit: int = 10**9  # in tokens, over all of an organisation's batches
    colleagues: list[int] = field(default_factory=list)  # the tokens that they have queued, at each of the next batches
    endings: list[tuple[str, int]] = field(default_factory=list)  # the next batches' status, and requests answered
    after: Callable[[str], Raw | None] = lambda call: None  # runs once a call took effect, and may change its response

    def requests(self, batch: dict) -> list[dict]:
        return [json.loads(line) for line in self.files[batch["input_file_id"]].splitlines()]

    def sizes(self) -> list[int]:
        return [len(self.requests(batch)) for batch in self.batches.values()]

    def handle(self, method: str, path: str, body: bytes, answer: Callable[[dict], Raw]) -> Raw:
        match method, path.partition("?")[0].split("/")[2:]:
            case "POST", ["files"]:
                parts = message_from_bytes(body).get_payload()
                content = next(part for part in parts if part.get_filename()).get_payload(decode=True).decode()
                call, response = "upload", {"id": self._store(content), "created_at": 100}
            case "GET", ["files", name, "content"] if name in self.files:
                call, response = "download", self.files[name]
            case "POST", ["batches"]:
                name = f"batch_{len(self.batches)}"
                created = {"id": name, "status": "validating", "created_at": 100}
                self.batches[name] = json.loads(body.partition(b"\n\n")[2]) | created
                call, response = "create", self.batches[name]
            case "GET", ["batches"]:
                call, response = "list", {"data": [*reversed(self.batches.values())], "has_more": False}
            case "GET", ["batches", name] if name in self.batches:
                self._advance(self.batches[name], answer)
                call, response = "look", self.batches[name]
            case _:
                return error(404, message="Not found.")
        return self.after(call) or Raw(response)

    def _store(self, content: str) -> str:
        self.files[name := f"file_{len(self.files)}"] = content
        return name

    def _queued(self, requests: list[dict]) -> int:
        return sum(tokens_of(request["body"]) for request in requests) + (self.colleagues or [0]).pop(0)

    def _advance(self, batch: dict, answer: Callable[[dict], Raw]) -> None:
        requests = self.requests(batch)
        if batch["status"] == "validating" and self._queued(requests) > self.queue_limit:
            said = f"Enqueued token limit reached for m in organization o. Limit: {self.queue_limit:,} enqueued tokens."
            batch |= {"status": "failed", "errors": {"data": [{"code": "token_limit_exceeded", "message": said}]}}
        elif batch["status"] == "validating":
            batch |= {"status": "in_progress", "request_counts": {"completed": 0, "total": len(requests)}}
        elif batch["status"] == "in_progress":
            batch["status"], answered = self.endings.pop(0) if self.endings else ("completed", len(requests))
            lines = {"output_file_id": [], "error_file_id": []}
            for request in reversed(requests[:answered]):  # the real order is arbitrary
                raw = answer(request["body"])
                line = {"custom_id": request["custom_id"], "response": {"status_code": raw.status, "body": raw.body}}
                lines["output_file_id" if raw.status == 200 else "error_file_id"].append(line | {"error": None})
            for request in requests[answered:]:
                line = {"custom_id": request["custom_id"], "response": None, "error": {"code": "batch_expired"}}
                lines["error_file_id"].append(line)
            batch |= {name: self._store("\n".join(map(json.dumps, own))) for name, own in lines.items() if own}


@dataclass
class Endpoint:
    url: str = ""
    requests: list[dict] = field(default_factory=list)
    authorizations: list[str | None] = field(default_factory=list)
    batch_api: BatchApi = field(default_factory=BatchApi)


def completion(content: str | list | None, finish_reason: str = "stop", refusal: str | None = None) -> Raw:
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choices = [{"index": 0, "message": message, "finish_reason": finish_reason}]
    return Raw({"choices": choices, "usage": {"prompt_tokens": 100, "completion_tokens": 10}})


def error(status: int, code: str | None = None, message: str = "No.", retry_after: float = 0.001) -> Raw:
    return Raw({"error": {"message": message, "code": code}}, status, {"Retry-After": str(retry_after)})


def tokens_of(request: dict) -> int:
    """A service counts the longest reply too."""
    return sum(len(turn["content"]) for turn in request["messages"]) // 4 + request.get("max_completion_tokens", 0)


def judged_text(request: dict) -> str:
    """The generation that a judge's request asks about, without the rubric and the question. "" if there is none."""
    fenced = re.search(r"<text>\n(.*)\n</text>", request["messages"][-1]["content"], re.DOTALL)
    return html.unescape(fenced[1]) if fenced else ""


@contextmanager
def serve(reply: Callable[[dict], str | Raw]) -> Iterator[Endpoint]:
    endpoint = Endpoint()

    def answer(request: dict) -> Raw:
        endpoint.requests.append(request)
        given = reply(request)
        return completion(given) if isinstance(given, str) else given

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
            endpoint.authorizations.append(self.headers["Authorization"])
            if self.path.endswith("/chat/completions"):
                response = answer(json.loads(sent))
            else:
                typed = f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + sent
                response = endpoint.batch_api.handle(self.command, self.path, typed, answer)
            body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
            headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
            with suppress(ConnectionError):  # a client that timed out has gone
                self.send_response(response.status)
                for name, value in (headers | response.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST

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
