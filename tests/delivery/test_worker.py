import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from reviewqueue.core import leases
from reviewqueue.core.leases import Lease
from reviewqueue.core.locks import lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import is_postgresql
from reviewqueue.delivery import throttle
from reviewqueue.models import Thread
from reviewqueue.worker import jobs
from reviewqueue.worker.loop import Worker
from tests.rig.desk import eventually


def test_a_locked_thread_holds_up_no_other_lease(transactional_db, make_item):
    if not is_postgresql():
        pytest.skip("SQLite has no row locks.")
    locked, free = (Lease.take(Thread.objects.all(), make_item().thread_id) for _ in range(2))
    before = Thread.objects.get(pk=free.pk).leased_until

    def renew():
        with write_transaction():
            leases.renew_all([locked, free])
        connection.close()

    with write_transaction(), ThreadPoolExecutor(1) as pool:
        lock_thread(locked.pk)
        pool.submit(renew).result()
    assert Thread.objects.get(pk=free.pk).leased_until > before


def test_the_worker_outlives_an_unexpected_error(transactional_db, monkeypatch, caplog):
    worker, tries = Worker(), []

    def claim():
        tries.append(None)
        if len(tries) == 1:
            raise RuntimeError("can't start new thread")
        worker.stop()
        return []

    monkeypatch.setattr(jobs, "claim_syncs", claim)
    thread = threading.Thread(target=worker.run)
    thread.start()
    thread.join()
    assert len(tries) == 2
    assert "will try again" in caplog.text


def test_no_delivery_job_starts_while_others_queue_and_none_queues_for_ever(scene, monkeypatch):
    monkeypatch.setattr(throttle, "_turns", threading.Semaphore(0))
    monkeypatch.setattr(throttle, "LONG_QUEUE", 1)
    scene.decide()
    waiting = threading.Thread(target=throttle._wait)
    waiting.start()
    eventually(throttle.is_backed_up)
    assert list(jobs.claim_deliveries(Counter())) == []
    throttle._turns.release()
    waiting.join()

    monkeypatch.setattr(throttle, "LONGEST_WAIT_SECONDS", 0)
    scene.deliver()
    assert scene.answers == ["yes"]
