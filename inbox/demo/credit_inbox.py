"""Shows an agent that is not LangGraph: a push inbox, and the process that asks in it."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from inbox.accounts.agents import enrolling
from inbox.client.approvals import TOKEN_VARIABLE
from inbox.demo.server import inherited
from reviewqueue.core.access import Actor
from reviewqueue.inboxes import actions
from reviewqueue.models import Inbox
from reviewqueue.sources.kinds import PUSH

SLUG, NAME = "credit", "Store credit"
SETTINGS = {"PYDANTIC_AI_NO_BANNER": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}


def add(actor: Actor) -> Inbox:
    return actions.add(actor, SLUG, actions.Settings(NAME), PUSH.name)


@contextmanager
def agent(actor: Actor, url: str) -> Iterator[None]:
    """In a process of its own, so that nothing waits for Pydantic AI to be imported."""
    token = enrolling.token_for(actor, Inbox.objects.get(slug=SLUG), "credit-agent")
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "inbox.demo.credit_agent", url, SLUG],
        env=inherited() | SETTINGS | {TOKEN_VARIABLE: token},
        stdin=subprocess.PIPE,  # Closes when we die, however we die; the agent then ends.
        start_new_session=True,  # Ctrl-C would make it print a traceback.
    ) as process:
        try:
            yield
        finally:
            process.kill()
