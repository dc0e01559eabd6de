"""Wakes this process's worker when another machine commits work."""

import threading

import psycopg
from django.db import connection

from reviewqueue.db import WORK_CHANNEL, work_arrived


def listen(stopping: threading.Event) -> None:
    # A connection of its own: one from the pool would stop listening when handed back.
    parameters = connection.get_connection_params()
    while not stopping.is_set():
        try:
            with psycopg.connect(**parameters, autocommit=True) as listener:
                listener.execute(f"LISTEN {WORK_CHANNEL}")
                work_arrived.set()  # For whatever was announced while nobody listened.
                while not stopping.is_set():
                    for _ in listener.notifies(timeout=0.5):
                        work_arrived.set()
        except psycopg.Error:
            stopping.wait(1)  # Meanwhile the worker looks for work on its own.
