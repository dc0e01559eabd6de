import threading

from django.db import connection

from inbox.accounts import tokens
from inbox.accounts.models import Link, Token
from reviewqueue.core.access import OPERATOR
from reviewqueue.models import Group
from reviewqueue.policies import groups
from reviewqueue.web import resubmission
from tests.forms.pages import fields_of, fill


def test_a_post_that_overlaps_the_first_waits_for_its_outcome(cast, transactional_db, monkeypatch):
    path, create = "/account/tokens/", tokens.create_token
    clients, waiting, seconds = [cast.admin.client() for _ in range(2)], threading.Event(), []
    data = fields_of(clients[0].get("/account/"), path)

    def post_again():
        seconds.append(clients[1].post(path, data, follow=True))
        connection.close()

    def overlapped(*arguments):
        again.start()
        assert waiting.wait(10)
        return create(*arguments)

    again = threading.Thread(target=post_again)
    monkeypatch.setattr(tokens, "create_token", overlapped)
    monkeypatch.setattr(resubmission, "release_connection", waiting.set)
    first = clients[0].post(path, data)
    again.join()

    assert Token.objects.count() == 1
    assert ("rvi_" in first.text, "already shown" in seconds[0].text) == (True, True)


def test_a_reload_after_a_reset_leaves_its_link_working(admin):
    post = fill(admin, "/users/reviewer-1/", {"action": "reset"})
    post()
    link = Link.objects.get()

    assert "already shown" in post(follow=True).text
    assert Link.objects.get() == link


def test_the_same_entries_on_a_fresh_page_act_again(admin):
    for _ in range(2):
        fill(admin, "/account/", {"label": "CI"}, "/account/tokens/")()

    assert Token.objects.count() == 2


def test_a_form_that_was_refused_can_be_sent_again(admin):
    taken, post = (
        groups.add(OPERATOR, "Finance", []),
        fill(admin, "/groups/new/", {"name": "Finance"}),
    )
    assert post().status_code == 422
    groups.remove(OPERATOR, taken.pk)

    assert (post().status_code, Group.objects.count()) == (303, 1)
