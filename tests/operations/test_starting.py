import re
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.rig.desk import eventually


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_processes_that_start_at_once_share_one_database_and_key(fresh, database, request):
    if database == "postgresql":
        fresh.set(DATABASE_URL=request.getfixturevalue("empty_postgres"))
    with fresh.start("serve", "--port", "0") as one, fresh.start("serve", "--port", "0") as two:
        for server in (one, two):
            server.http.base_url = server.printed(r"is at (http\S+)/\n")
        link = one.printed(r"(/welcome/\S+)\n")
        two.submit(link, username="admin", password="a-long-phrase", again="a-long-phrase")
        one.http.cookies = two.http.cookies
        assert one.http.get("/users/").status_code == 200
        assert one.log.read_text() == two.log.read_text() == ""


def test_a_wrong_setting_stops_the_command_and_is_named(fresh):
    fresh.set(DATABSE_URL="postgresql://inbox:hunter2@db.example.com/inbox")
    said = fresh.refusal("serve")
    assert "Did you mean REVIEW_INBOX_DATABASE_URL?" in said
    assert "hunter2" not in said


def test_a_database_that_refuses_is_named_without_its_password(fresh, cluster):
    fresh.set(DATABASE_URL=cluster.url.replace(cluster.password, "hunter2"))
    said = fresh.refusal("serve")
    assert "password authentication failed" in said
    assert "REVIEW_INBOX_DATABASE_URL" in said
    assert "hunter2" not in said


def test_data_from_a_newer_version_is_left_alone(installed):
    with closing(sqlite3.connect(installed.data / "inbox.sqlite3")) as database, database:
        database.execute("INSERT INTO django_migrations VALUES (999, 'reviewqueue', '9_x', 0)")
    assert "newer Review Inbox" in installed.refusal("serve")


def test_the_demo_signs_in_shows_its_examples_and_leaves_nothing_behind(fresh):
    def processes(*, of):
        table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,pgid=,stat="], text=True)
        rows = [line.split() for line in table.splitlines()]
        return {pid for pid, *kin, state in rows if of & set(kin) and not state.startswith("Z")}

    with fresh.start("demo", "--port", "0") as demo:
        link = demo.printed(r"as the admin:\s+(http\S+)\n")
        demo.http.base_url = link.partition("/welcome/")[0]
        assert demo.http.get(link, follow_redirects=True).url.path != "/login/"
        eventually(lambda: len(links_to_items(demo)) >= 18, "about twenty items")
        eventually(lambda: "The parcel came" in page_of(demo, "credit"), "the Pydantic AI agent")
        children = processes(of={str(demo.process.pid)})
        assert children
        assert demo.stop(signal.SIGINT) == 0
    eventually(lambda: not processes(of=children), "the agents to end")
    assert "Traceback" not in demo.log.read_text()
    assert not fresh.data.exists()
    assert list(fresh.folder.glob("review-inbox-demo-*")) == []


def page_of(demo, inbox):
    return demo.http.get("/", params={"inbox": inbox}, follow_redirects=True).text


def links_to_items(demo):
    return set(re.findall(r'href="/items/(\d+)/', demo.http.get("/", follow_redirects=True).text))
