from inbox.demo.examples import GRAPHS, INBOXES, pause_another, pause_examples


def test_every_example_pauses_and_every_inbox_gets_some(deployment):
    ids = pause_examples(deployment.url) + [pause_another(deployment.url, n) for n in range(4)]
    threads = [deployment.wait(thread_id) for thread_id in ids]
    for thread_id in ids:
        deployment.client.threads.delete(thread_id)
    graphs = {thread["metadata"]["graph_id"] for thread in threads}
    waiting = {thread["values"].get("stage") or thread["status"] for thread in threads}
    assert waiting == {"interrupted", "WAITING_FOR_BACKGROUND_CHECK"}
    assert graphs == set(GRAPHS)
    assert {graph for _, _, graph in INBOXES} - graphs == {""}
