"""The rig's outside client, keeping to what every server understands."""

import uuid

from langgraph_sdk import get_sync_client

from tests.rig.deployment import WAIT_SECONDS, Agent, Threads
from tests.servers.auth import AGENT_KEY, TENANT


class AnyServer(Threads):
    def __init__(self, url, records):
        # A kept connection can be closed by the server just as it is used again.
        headers = TENANT | {"Connection": "close"}
        client = get_sync_client(url=url, api_key=AGENT_KEY, headers=headers, timeout=WAIT_SECONDS)
        super().__init__(url, client, records)

    def assistant(self, graph):
        return AnyAgent(self, graph)


class AnyAgent(Agent):
    def __init__(self, deployment, graph):
        Threads.__init__(self, deployment.url, deployment.client, deployment.records)
        self.graph = graph
        # Aegra refuses a second assistant with the same graph and config.
        config = {"tags": [uuid.uuid4().hex]}
        self.id = self.client.assistants.create(graph, config=config)["assistant_id"]

    def runs(self, thread_id):
        return sorted(super().runs(thread_id), key=lambda run: run["created_at"], reverse=True)

    def answer(self, thread_id, value):
        """Answers the first question that waits."""
        task = next(task for task in self.state(thread_id)["tasks"] if not task.get("result"))
        interrupt_id = task["interrupts"][0].get("id")
        command = {"resume": {interrupt_id: value} if interrupt_id else value}
        self.client.runs.create(thread_id, self.id, command=command)
        return self.wait(thread_id)


def send(value):
    """The answer to a question in no known dialect."""
    return {"choice": "submit", "value": value}


def statuses(desk, thread):
    return [item.status for item in desk.items(thread, status=None)]


def asked(item):
    return item.content.asked().payload


def pairs(desk, thread):
    """What the graph acted on, as (question, answer)."""
    return [(entry["asked"], entry["answer"]) for entry in desk.agent.received(thread)]
