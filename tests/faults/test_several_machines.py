"""Web and worker processes that share nothing but a PostgreSQL."""

import signal
from concurrent.futures import ThreadPoolExecutor

import psycopg

from reviewqueue.sources.kinds import LANGGRAPH
from tests.faults.proxy import Gate, Proxy, relay
from tests.faults.site import ENDLESS_REPLIES, HURRIED, until


def query(postgres, sql):
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        return connection.execute(sql).fetchall()


def test_three_workers_share_the_work_and_carry_it_through_a_restart(on_postgresql, postgres):
    stage, site, gate = on_postgresql, on_postgresql.site, Gate()
    webs = [stage.web, site.start_web()]
    workers = [site.start_worker(ENDLESS_REPLIES) for _ in range(3)]
    *items, afterwards = stage.ask(3 * LANGGRAPH.deliveries_at_once + 1)
    stage.proxy.choose = lambda exchange: gate if exchange.step == "send" else relay

    with ThreadPoolExecutor(8) as pool:
        races = [[pool.submit(site.decide, web, item, web.pid) for web in webs] for item in items]
    # No fewer than three workers can have this many requests under way.
    until(lambda: len(gate.held) == len(items), "every worker to take its share")
    postgres.stop()
    gate.open()
    postgres.start()

    for item, race in zip(items, races, strict=True):
        replies = [each.result().status_code for each in race]
        assert sorted(replies) == [202, 409]
        stage.becomes(item, "delivered")
        assert stage.answers(item) == [webs[replies.index(202)].pid]
    until(lambda: site.decide(webs[1], afterwards, "later").is_success, "the second web process")
    assert stage.await_answer(afterwards) == ["later"]
    assert stage.proxy.sends == len(items) + 1
    assert [worker.status() for worker in workers] == [None] * 3
    assert "deadlock" not in (postgres.folder / "log").read_text()


def test_a_frozen_worker_is_replaced_and_sends_nothing_when_it_wakes(on_postgresql):
    stage = on_postgresql
    sleeper = stage.site.start_worker(HURRIED)
    [item] = stage.ask()
    sleeper.trap("marked", signal.SIGSTOP)
    stage.decide(item)
    until(lambda: sleeper.trapped, "the worker to freeze with its request in hand")

    stage.site.start_worker(HURRIED)
    stage.site.remedy(stage.web, stage.becomes(item, "unknown"), "send_again").raise_for_status()
    stage.becomes(item, "delivered")
    sleeper.send(signal.SIGCONT)
    sleeper.send(signal.SIGTERM)  # It finishes what it was doing first.

    assert sleeper.wait() == 0
    assert stage.proxy.sends == 1
    assert stage.answers(item) == ["yes"]


def test_more_hanging_inboxes_than_database_connections_delay_no_other(on_postgresql):
    stage, gate = on_postgresql, Gate()
    with Proxy(stage.agent.url) as hanging:
        for number in range(20):
            stage.add_inbox(hanging.url, f"graph-{number}")
        hanging.choose = lambda exchange: gate
        stage.site.start_worker(ENDLESS_REPLIES)
        until(lambda: len(gate.held) >= 20, "every inbox to hang")

        stage.add_inbox()
        [item] = stage.ask()
        stage.decide(item)
        assert stage.await_answer(item) == ["yes"]


def test_a_decision_wakes_a_worker_that_has_lost_and_regained_its_connection(
    on_postgresql, postgres
):
    stage = on_postgresql
    syncing = stage.site.start_worker()
    [item] = stage.ask()
    syncing.send(signal.SIGTERM)
    syncing.wait()
    listeners = "FROM pg_stat_activity WHERE query LIKE 'LISTEN review_inbox_work%'"
    until(lambda: not query(postgres, f"SELECT pid {listeners}"), "the old listener to go")
    stage.site.start_worker({"reviewqueue.worker.loop:TICK_SECONDS": 3600})
    [(pid, _)] = until(
        lambda: query(postgres, f"SELECT pid, pg_terminate_backend(pid) {listeners}"), "a listener"
    )
    until(lambda: query(postgres, f"SELECT pid {listeners} AND pid <> {pid}"), "a new listener")

    stage.decide(item)

    assert stage.await_answer(item) == ["yes"]
