import pytest

from reviewqueue.sources import evidence


class Paused:
    """A thread on the real server, read and answered through the source as sync and delivery do."""

    def __init__(self, agent, source, key):
        self.agent, self.source, self.key = agent, source, key

    def read(self, back_to=()):
        listed = self.source.thread(self.key)
        return self.source.read(listed.key, back_to)

    def may_be_asking(self):
        return self.source.may_be_asking(self.source.thread(self.key))

    def question(self):
        [pending] = self.read().pending
        return pending

    def run(self, **options):
        """As another client."""
        self.agent.client.runs.create(self.key, self.agent.id, **options)
        self.agent.wait(self.key)

    def resume(self, before, answers):
        self.source.resume(before, answers, ["marker"], lambda: None)
        self.agent.wait(self.key)
        return self.source.read(self.key, [before.newest_run_id])

    def answer(self, value, before=None):
        """Answers the first question, and gives the finding on what became of that."""
        before = before or self.read()
        asked = before.pending[0]
        after = self.resume(before, {asked.interrupt_id: value})
        kept = asked.fingerprint, asked.interrupt_id, before.checkpoint_id, asked.position
        answered = evidence.AnsweredQuestion(*kept, asked.asked.payload)
        return evidence.fate_of(answered, after.runs[0], after)

    def acted_on(self):
        return [(entry["asked"], entry["answer"]) for entry in self.agent.received(self.key)]


@pytest.fixture
def pause(deployment, connect):
    def start(graph, input=None, **run_options):
        agent = deployment.assistant(graph)
        return Paused(agent, connect(agent.url), agent.pause(input, **run_options))

    return start
