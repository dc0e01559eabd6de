from concurrent.futures import ThreadPoolExecutor

from inbox.accounts.agents import enrolling
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions, members
from tests.rig.desk import WAIT_SECONDS, Desk, eventually


class PushDesk(Desk):
    """A push inbox on the real site, and the agents that wait on it."""

    def __init__(self, cast, url):
        inbox = actions.add(OPERATOR, "rebookings", actions.Settings(), kind="push")
        members.add(OPERATOR, inbox, cast.reviewer.name)
        super().__init__(None, inbox, cast, None)
        self.url, self.token = url, enrolling.token_for(OPERATOR, inbox, "cargo-agent")
        self._agents = ThreadPoolExecutor()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        # After a failure this makes a waiting agent raise, so that its thread ends.
        actions.remove(OPERATOR, self.inbox)
        self._agents.shutdown()

    def meanwhile(self, call, *args, **options):
        """Starts an agent, and gives the function that waits for its result."""
        future = self._agents.submit(call, *args, **options)
        return lambda: future.result(WAIT_SECONDS)

    def asked(self):
        return eventually(self.inbox.items.filter(status="open").order_by("pk").first, "a question")

    def answer(self, answer):
        self.decide(self.asked(), answer)
