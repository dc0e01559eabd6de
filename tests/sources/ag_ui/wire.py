"""A local endpoint that plays back events, and each server's way to report an interrupt."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STARTED = {"type": "RUN_STARTED", "threadId": "t", "runId": "r"}
FINISHED = {"type": "RUN_FINISHED", "threadId": "t", "runId": "r"}
APPROVAL = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "editedArgs": {"type": "object"}},
    "required": ["approved"],
}
CUT = object()  # Drops the connection in the middle of the body.


def outcome(*interrupts):
    return FINISHED | {"outcome": {"type": "interrupt", "interrupts": list(interrupts)}}


def confirmation(name, message="Ship it?", **more):
    return {"id": name, "reason": "confirmation", "message": message, **more}


def tool_call(name, tool, args):
    """The events of the call, and its interrupt."""
    text, call = json.dumps(args), {"toolCallId": f"call-{name}"}
    events = [
        {"type": "TOOL_CALL_START", "toolCallName": tool, **call},
        *({"type": "TOOL_CALL_ARGS", "delta": half, **call} for half in (text[:5], text[5:])),
        {"type": "TOOL_CALL_END", **call},
    ]
    return events, {"id": name, "reason": "tool_call", "responseSchema": APPROVAL, **call}


def langgraph_event(name, value):
    text = value if isinstance(value, str) else json.dumps(value)
    raw = {"rawEvent": {"value": value, "id": name}} if name else {}
    return {"type": "CUSTOM", "name": "on_interrupt", "value": text, **raw}


def langgraph_interrupt(name, value):
    return {"id": name, "reason": "langgraph:interrupt", "metadata": {"langgraph": {"raw": value}}}


def trpc_activity(**changes):
    patch = [{"op": "add", "path": f"/{path}", "value": value} for path, value in changes.items()]
    activity = {"messageId": "activity", "activityType": "graph.node.interrupt"}
    return {"type": "ACTIVITY_DELTA", **activity, "patch": patch}


def trpc_interrupt(key, prompt, checkpoint="checkpoint-1"):
    place = {"nodeId": "confirm", "checkpointId": checkpoint, "lineageId": "lineage-1"}
    return trpc_activity(interrupt={"key": key, "prompt": prompt, **place})


TRPC_ACKNOWLEDGEMENT = trpc_activity(interrupt=None, resume={"lineageId": "lineage-1"})


class Endpoint(ThreadingHTTPServer):
    """`replies` holds one for each request: a status, or events, bytes and functions to call."""

    def __init__(self, path):
        super().__init__(("127.0.0.1", 0), _Playback)
        self.path, self.url = path, f"http://127.0.0.1:{self.server_port}{path}"
        self.replies, self.requests, self.headers = [], [], []

    def will(self, *events):
        self.replies.append([STARTED, *events])


class _Playback(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.server.requests.append(
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.server.headers.append(self.headers)
        reply = self.server.replies.pop(0) if self.path == self.server.path else 404
        if isinstance(reply, int):
            return self._refuse(reply)
        self.close_connection = True
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with suppress(ConnectionError):
            for each in reply:
                if each is CUT:
                    return
                if callable(each):
                    each()
                    continue
                data = each if isinstance(each, bytes) else f"data: {json.dumps(each)}\n\n".encode()
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            self.wfile.write(b"0\r\n\r\n")

    def _refuse(self, status):
        self.send_response(status)
        self.send_header("Location", self.server.path)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *args):
        pass


@contextmanager
def serving(path="/agent/"):
    with Endpoint(path) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
