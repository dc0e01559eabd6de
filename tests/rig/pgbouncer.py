"""A throwaway PgBouncer on loopback, in session mode, in front of a throwaway PostgreSQL."""

import subprocess
from contextlib import contextmanager, suppress

import psycopg

from inbox.demo.server import free_port
from tests.rig.desk import eventually
from tests.rig.postgres import unprivileged
from tests.rig.programs import find_pgbouncer, skip_for_lack_of

SETTINGS = """
[databases]
* = host=127.0.0.1 port={behind}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
pool_mode = session
auth_type = scram-sha-256
auth_file = pgbouncer.users
"""


@contextmanager
def pgbouncer(postgres):
    """Gives a function that turns a URL of that PostgreSQL into one through PgBouncer."""
    program, port = find_pgbouncer() or skip_for_lack_of("PgBouncer"), free_port()
    files = {
        "pgbouncer.ini": SETTINGS.format(behind=postgres.port, port=port),
        "pgbouncer.users": f'"postgres" "{postgres.password}"\n',
    }
    for name, text in files.items():
        (postgres.folder / name).write_text(text)
        (postgres.folder / name).chmod(0o644)  # The folder is for PostgreSQL's account alone.

    def through(url):
        return url.replace(f":{postgres.port}/", f":{port}/")

    def answers():
        assert process.poll() is None, log.read_text()
        with suppress(psycopg.OperationalError), psycopg.connect(through(postgres.url)):
            return True

    log = postgres.folder / "pgbouncer.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [program, "pgbouncer.ini"], cwd=postgres.folder, stderr=output, **unprivileged()
        )
    try:
        eventually(answers, "PgBouncer to start")
        yield through
    finally:
        process.kill()
        process.wait()
