"""Slack's Web API and Socket Mode on loopback, as Slack documents them."""

import itertools
import json
import queue
import threading
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.rig.desk import WAIT_SECONDS, eventually

BOT_TOKEN, APP_TOKEN, TEAM = "xoxb-stand-in", "xapp-stand-in", "T0STANDIN"


def objects(value):
    """Every JSON object in it."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from objects(each)


def texts(blocks):
    return [each["text"] for each in objects(blocks) if each.get("type") == "plain_text"]


def check_blocks(blocks):
    """The SDK's models must take each block, and give it back unchanged."""
    assert 0 < len(blocks) <= 50
    for block in blocks:
        assert Block.parse(block).to_dict() == block
        ids = [each["action_id"] for each in objects(block) if "action_id" in each]
        assert len(ids) == len(set(ids))
    assert all(texts(blocks))
    # What the product promises, which is more than Slack demands.
    for each in objects(blocks):
        assert each.get("type") not in ("mrkdwn", "markdown", "rich_text")
        assert each.get("type") != "plain_text" or each["emoji"] is False
        assert each.get("type") != "section" or each["expand"] is True


@dataclass
class Posted:
    to: str
    conversation: str
    ts: str
    text: str
    blocks: list

    @property
    def words(self):
        return texts([block for block in self.blocks if block["type"] != "actions"])

    @property
    def buttons(self):
        found = (each for each in objects(self.blocks) if each.get("type") == "button")
        return {each["text"]["text"]: each for each in found}


class Refusal(Exception):
    pass


class StandIn:
    def __init__(self):
        self.messages, self.private, self.dialogs, self.calls = [], [], [], []
        self.sockets, self.faults = [], []
        self.refusals = {}  # By method: the errors with which its next calls are answered.
        self.scopes = "chat:write,commands"
        self._triggers, self._acks, self._turn = set(), {}, itertools.count()

    def to(self, recipient):
        return [each for each in self.messages if each.to == recipient]

    # What people do in Slack. Each gives the payload of its acknowledgement.

    def command(self, member, text, team=TEAM):
        typed = {"command": "/review-inbox", "text": text, "user_id": member, "team_id": team}
        return self.send("slash_commands", typed | {"user_name": "finance", "team_domain": "acme"})

    def click(self, message, label, member=None, team=TEAM):
        """The payload of a click on the message as it is now, to be sent at any time."""
        self._triggers.add(trigger := uuid.uuid4().hex)
        return {
            "type": "block_actions",
            "team": {"id": team},
            "user": {"id": member or message.to, "team_id": team},
            "container": {
                "type": "message",
                "channel_id": message.conversation,
                "message_ts": message.ts,
            },
            "trigger_id": trigger,
            "actions": [message.buttons[label] | {"block_id": "b1", "action_ts": "1.1"}],
        }

    def submit(self, member, text):
        view = self.dialogs[-1]
        [field] = [block for block in view["blocks"] if block["type"] == "input"]
        typed = {field["element"]["action_id"]: {"type": "plain_text_input", "value": text}}
        submitted = {
            "type": "view_submission",
            "team": {"id": TEAM},
            "user": {"id": member, "team_id": TEAM},
            "view": view | {"state": {"values": {field["block_id"]: typed}}},
        }
        return self.send("interactive", submitted)

    def send(self, kind, payload):
        """To each connection in its turn."""
        sockets = eventually(self.sockets.copy, "a worker to connect")
        name = str(uuid.uuid4())
        self._acks[name] = queue.Queue()
        replies = payload.get("type") != "block_actions"
        envelope = {"envelope_id": name, "type": kind, "accepts_response_payload": replies}
        sockets[next(self._turn) % len(sockets)].send(json.dumps(envelope | {"payload": payload}))
        return self._acks[name].get(timeout=WAIT_SECONDS)

    def hold(self, socket):
        socket.send(json.dumps({"type": "hello", "num_connections": len(self.sockets) + 1}))
        self.sockets.append(socket)
        with suppress(ConnectionClosed):
            for raw in socket:
                ack = json.loads(raw)
                self._acks[ack["envelope_id"]].put(ack.get("payload"))
        self.sockets.remove(socket)

    def answer(self, method, token, given):
        self.calls.append(method)
        if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
            raise Refusal("invalid_auth")
        if self.refusals.get(method):
            raise Refusal(self.refusals[method].pop(0))
        try:
            if view := given.get("view"):
                assert View(**view).to_dict() == view
            if method.startswith(("chat.", "views.")):
                check_blocks((view or given)["blocks"])
        except (AssertionError, SlackObjectFormationError) as fault:
            self.faults.append((fault, given))
            raise Refusal("invalid_blocks") from None
        return getattr(self, f"_{method.replace('.', '_').lower()}")(given)

    def _auth_test(self, given):
        return {"team": "Acme", "team_id": TEAM, "user_id": "U0BOT"}

    def _apps_connections_open(self, given):
        return {"url": f"{self.socket_url}/link/?ticket={uuid.uuid4()}"}

    def _chat_postmessage(self, given):
        to = given["channel"]
        conversation = f"D{to[1:]}" if to.startswith("U") else to
        ts = f"1700000000.{len(self.messages):06}"
        self.messages.append(Posted(to, conversation, ts, given["text"], given["blocks"]))
        return {"channel": conversation, "ts": ts}

    def _chat_update(self, given):
        for each in self.messages:
            if (each.conversation, each.ts) == (given["channel"], given["ts"]):
                each.text, each.blocks = given["text"], given["blocks"]
                return {}
        raise Refusal("message_not_found")

    def _chat_postephemeral(self, given):
        self.private.append((given["user"], " ".join(texts(given["blocks"]))))
        return {}

    def _views_open(self, given):
        if given["trigger_id"] not in self._triggers:
            raise Refusal("exchanged_trigger_id")
        self._triggers.remove(given["trigger_id"])
        self.dialogs.append(given["view"])
        return {}


class _WebApi(BaseHTTPRequestHandler):
    def do_POST(self):
        slack = self.server.slack
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        is_json = self.headers.get_content_type() == "application/json"
        given = json.loads(body) if is_json else dict(parse_qsl(body))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            reply = {"ok": True} | slack.answer(self.path.removeprefix("/api/"), token, given)
        except Refusal as refusal:
            reply = {"ok": False, "error": str(refusal)}
        is_limited = reply.get("error") == "ratelimited"
        self.send_response(429 if is_limited else 200)
        if is_limited:
            self.send_header("Retry-After", "30")
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("x-oauth-scopes", slack.scopes)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@contextmanager
def standing_in():
    slack = StandIn()
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), _WebApi) as web,
        serve(slack.hold, "127.0.0.1", 0, compression=None, close_timeout=0.1) as sockets,
    ):
        web.slack = slack
        slack.api_url = f"http://127.0.0.1:{web.server_port}/api/"
        slack.socket_url = f"ws://127.0.0.1:{sockets.socket.getsockname()[1]}"
        threading.Thread(target=web.serve_forever, args=[0.01], daemon=True).start()
        threading.Thread(target=sockets.serve_forever, daemon=True).start()
        try:
            yield slack
        finally:
            web.shutdown()
