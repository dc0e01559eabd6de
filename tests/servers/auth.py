"""A server's own auth: a key says who is calling, and a header says whose threads they see."""

from langgraph_sdk import Auth

from tests.graphs.chain import chain
from tests.graphs.record import record, take_answer
from tests.graphs.sequences import State

AGENT_KEY, INBOX_KEY, READER_KEY = "key-of-the-agent", "key-of-the-inbox", "key-that-only-reads"
CALLERS = {AGENT_KEY: "agent", INBOX_KEY: "inbox", READER_KEY: "reader"}
TENANT = {"x-tenant": "north"}

auth = Auth()


@auth.authenticate
async def authenticate(headers):
    caller = CALLERS.get(headers.get(b"x-api-key", b"").decode())
    if not caller or b"x-tenant" not in headers:
        raise Auth.exceptions.HTTPException(401, "Send a known key and a tenant.")
    return {"identity": caller, "tenant": headers[b"x-tenant"].decode()}


@auth.on.threads
async def within_tenant(ctx, value):
    if ctx.user.identity == "reader" and ctx.action not in ("read", "search"):
        raise Auth.exceptions.HTTPException(403, "This key only reads.")
    owner = {"tenant": ctx.user["tenant"]}
    if ctx.action in ("create", "create_run"):
        value.setdefault("metadata", {}).update(owner)
    return owner


def note_the_caller(state, config):
    take_answer(state["payload"])
    record(state["payload"], config["configurable"]["langgraph_auth_user"].identity)


who = chain(State, ask=note_the_caller)
