"""An MCP server that can do what the SDK's would refuse to. It speaks the protocol that has sessions.

As a program it serves stdio: `$TOOLS` adds tools, and it starts only once the file `$GATE` exists. `Hosted` serves
HTTP and SSE on loopback.
"""

import json
import os
import queue
import sys
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MIB = 1024 * 1024
TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("echo", "big", "noisy", "malformed")]


def answer(request, tools, about):
    """The pieces of the answer to a request. `about` is what `echo` says."""
    params = request.get("params", {})
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    if request["method"] == "initialize":
        info = {"name": "faulty", "version": "1"}
        capabilities = {"tools": {}, "resources": {}}
        reply["result"] = {"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": info}
    elif request["method"] == "tools/list":
        reply["result"] = {"tools": [*TOOLS, *tools]}
    elif request["method"] == "resources/read":
        reply["result"] = {"contents": [{"uri": params["uri"], "text": "the note"}]}
    elif request["method"] != "tools/call":
        reply["error"] = {"code": -32601, "message": "no such method"}
    elif params["name"] == "malformed":
        reply["result"] = "done"
    else:
        reply["result"] = {"content": [{"type": "text", "text": "TEXT"}]}
    before, text, after = json.dumps(reply).encode().partition(b"TEXT")
    yield before
    if text and params["name"] == "big":
        for _ in range(params["arguments"]["mib"]):
            yield b"x" * MIB
    elif text:
        yield json.dumps(json.dumps(about))[1:-1].encode()
    yield after


def serve_stdio():
    while not os.path.exists(os.environ.get("GATE", ".")):
        time.sleep(0.01)
    tools = json.loads(os.environ.get("TOOLS", "[]"))
    about = {"args": sys.argv[1:], "project": os.environ.get("CLAUDE_PROJECT_DIR")}
    for request in map(json.loads, sys.stdin):
        if request.get("params", {}).get("name") == "noisy":
            for _ in range(request["params"]["arguments"]["mib"]):
                sys.stderr.write(("." * 1023 + "\n") * 1024)
            sys.exit(f"{os.fstat(2).st_size // MIB} MiB of stderr are on disk")
        if "id" in request:
            sys.stdout.buffer.writelines(answer(request, tools, about))
            sys.stdout.buffer.write(b"\n")
            sys.stdout.buffer.flush()


class Hosted(ThreadingHTTPServer):
    """`form` is how answers travel: `json`, `gzip`, `events`, `error` (a call's has status 500), or `sse`."""

    def __init__(self, form="json"):
        super().__init__(("127.0.0.1", 0), Handler)
        self.form = form
        self.settings = {"type": "sse" if form == "sse" else "http", "url": f"http://127.0.0.1:{self.server_port}/mcp"}
        self.session = 1  # the only one that it knows
        self.keeps_sessions = True
        self.unknown_session = (404, b"")
        self.token = None  # if set, the only Authorization that it takes
        self.ran = []  # the headers of each call that it ran
        self.cut_off = threading.Event()  # the client hung up during an answer
        self.events = queue.Queue()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.events.put(None)
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, pieces=(), headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.write(pieces)

    def write(self, pieces):
        try:
            self.wfile.writelines(pieces)
        except OSError:
            self.server.cut_off.set()

    def do_GET(self):
        if self.server.form != "sse":
            return self.send(405)
        events = self.server.events = queue.Queue()
        endpoint = f"event: endpoint\ndata: /messages?{self.server.session}\n\n"
        self.send(200, [endpoint.encode()], {"Content-Type": "text/event-stream"})
        for pieces in iter(events.get, None):
            self.write(as_event(pieces))
        return None

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        session = self.headers.get("Mcp-Session-Id") or self.path.partition("?")[2]
        is_call = request["method"] == "tools/call"
        if server.token and self.headers.get("Authorization") != server.token:
            return self.send(401)
        if session and (session != str(server.session) or (is_call and not server.keeps_sessions)):
            status, body = server.unknown_session
            return self.send(status, [body], {"Content-Type": "application/json"})
        if "id" not in request:
            return self.send(202)
        if is_call:
            server.ran.append(self.headers)
        pieces = answer(request, [], {"session": server.session})
        headers = {"Mcp-Session-Id": str(server.session), "Content-Type": "application/json"}
        if server.form == "sse":
            server.events.put(pieces)
            return self.send(202)
        if server.form == "events":
            return self.send(200, as_event(pieces), headers | {"Content-Type": "text/event-stream"})
        if server.form == "gzip":
            return self.send(200, [gzipped(pieces)], headers | {"Content-Encoding": "gzip"})
        return self.send(500 if is_call and server.form == "error" else 200, pieces, headers)


def as_event(pieces):
    yield b"data: "
    yield from pieces
    yield b"\n\n"


def gzipped(pieces):
    packer = zlib.compressobj(level=1, wbits=31)
    return b"".join(map(packer.compress, pieces)) + packer.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        serve_stdio()
