"""A stand-in for wandb's service, on the loopback address."""

import json
import os
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "c0ffee" * 6 + "beef"
A_RUN_OF_ONE_STEP = {
    "historyLineCount": 1,
    "eventsLineCount": 0,
    "logLineCount": 0,
    "historyTail": json.dumps(['{"_step": 0}']),
    "eventsTail": "[]",
    "summaryMetrics": '{"_step": 0}',
    "config": '{"seeds": {"value": [9]}}',
    "wandbConfig": '{"t": 1}',
}


class StandIn(BaseHTTPRequestHandler):
    """As much of wandb's protocol as its client needs. It is the proxy too, so it sees traffic to anywhere."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, body))
        status, data = self.answer(json.loads(body)) if self.path == "/graphql" else (200, {})
        reply = json.dumps({"data": data}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_PUT = do_CONNECT = do_POST

    def answer(self, request):
        given, operation = request.get("variables") or {}, re.search(r"(?:query|mutation) (\w+)", request["query"])[1]
        if self.server.refuses(operation, given):
            return 403, None
        if operation == "RunResumeStatus" and given["name"] in [run["name"] for run in self.server.started]:
            return 200, {"model": {"bucket": A_RUN_OF_ONE_STEP}}
        if operation == "UpsertBucket" and given["displayName"]:
            self.server.started.append(given)
        project = {"id": "mine", "internalId": "mine", "name": "mine", "entity": {"name": "team"}}
        files = [{"name": name, "uploadUrl": f"{self.server.url}/{name}"} for name in given.get("files", [])]
        return 200, {
            "project": None,
            "viewer": {"id": "user", "entity": "team", "username": "user", "flags": "{}"},
            "upsertBucket": {"bucket": {"id": given.get("name"), "name": given.get("name"), "project": project}},
            "createRunFiles": {"runID": "run", "uploadHeaders": [], "files": files},
            "createArtifact": {"artifact": {"id": "artifact", "state": "COMMITTED", "artifactSequence": {}}},
            "artifact": {
                "__typename": "Artifact",
                "id": "artifact",
                "artifactSequence": {"__typename": "ArtifactSequence", "name": "artifact", "project": project},
                "artifactType": {"name": "direction"},
                **{"state": "COMMITTED", "versionIndex": 0, "digest": "", "createdAt": "", "metadata": "{}"},
                **{"size": 0, "fileCount": 0, "tags": [], "aliases": [], "ttlDurationSeconds": 0},
                **{"ttlIsInherited": False, "digestAlgorithm": "MANIFEST_MD5"},
                **dict.fromkeys(["description", "commitHash", "updatedAt", "historyStep"]),
            },
        }

    def log_message(self, *_):
        pass


@contextmanager
def listening(home):
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    server.url, server.requests, server.started = f"http://127.0.0.1:{server.server_port}", [], []
    server.refuses = lambda operation, given: False
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    with server, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if re.match(r"WANDB_|XDG_|NETRC|no_proxy", name, re.IGNORECASE)]:
            patch.delenv(name)
        for name in ("WANDB_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
            patch.setenv(name, server.url)
        patch.setenv("WANDB_API_KEY", KEY)
        patch.setenv("HOME", str(home))
        yield server
        server.shutdown()
