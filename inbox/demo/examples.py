"""The demo's graphs and inboxes, and the paused threads that fill them."""

from concurrent.futures import ThreadPoolExecutor

from langgraph_sdk import get_sync_client
from langgraph_sdk.client import SyncLangGraphClient

from inbox.demo.inputs import Example, later_example, opening_examples

GRAPHS = {
    name: f"inbox.demo.graphs.{name}:graph"
    for name in (
        "air_cargo",
        "banking",
        "coding_agent",
        "draft_loop",
        "email_assistant",
        "payment",
        "payout",
        "purchase_order",
        "refund",
        "release_agent",
        "research",
        "supplier_form",
    )
}
# Slug, name and graph. The inbox with no graph gets all that the others leave.
INBOXES = (
    ("email", "Customer email", "email_assistant"),
    ("cargo", "Air cargo", "air_cargo"),
    ("research", "Research", "research"),
    ("engineering", "Engineering", "coding_agent"),
    ("payments", "Payments", "payment"),
    ("banking", "Banking", "banking"),
    ("operations", "Operations", ""),
)
# By inbox and action. The other actions show the automatic headlines.
HEADLINES = {
    ("cargo", "rebook_shipment"): "Rebook {awb} on {flight}",
    ("email", "schedule_meeting"): "Schedule “{title}” for {date}",
    ("payments", "send_payment"): "Pay {payee} {amount} {currency}",
}


def pause_examples(url: str) -> list[str]:
    """Pause the opening threads and give their ids. The first two head the queue, in order."""
    first, second, *others = opening_examples()
    with _client(url) as client, ThreadPoolExecutor(8) as pool:
        leading = [_pause(client, first), _pause(client, second)]
        return [*leading, *pool.map(lambda other: _pause(client, other), others)]


def pause_another(url: str, number: int) -> str:
    """Pause one more thread and give its id. Count `number` up from 0 for variety."""
    with _client(url) as client:
        return _pause(client, later_example(number))


def _client(url: str) -> SyncLangGraphClient:
    return get_sync_client(url=url, api_key=None, timeout=120)


def _pause(client: SyncLangGraphClient, example: Example) -> str:
    thread_id = client.threads.create()["thread_id"]
    metadata = {"started_by": example.started_by} if example.started_by else None
    client.runs.wait(thread_id, example.graph, input=example.input, metadata=metadata)
    for answer in example.answered:
        [question] = client.threads.get_state(thread_id)["interrupts"]
        client.runs.wait(thread_id, example.graph, command={"resume": {question["id"]: answer}})
    return thread_id
