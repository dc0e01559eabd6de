import re
import sys

from standardwebhooks.webhooks import Webhook

from reviewqueue.core.secrets import unseal
from reviewqueue.inboxes import actions
from reviewqueue.models import AuditEvent, Channel, Group

PAGE = "/inboxes/payments/notifications/"
TOKEN = "s3cr3tT0ken"
FORM = {"name": "Paging", "occasions": ["new", "failed"], "only_for": "everyone"}


def test_a_webhook_is_added_tried_changed_and_removed_on_the_record(cast, inbox, receiver):
    admin, url = cast.admin.client(), f"{receiver.url}/{TOKEN}"
    group = Group.objects.create(name="Finance")

    added = admin.post(f"{PAGE}new/", FORM | {"kind": "webhook", "url": url})
    secret = re.search(r"whsec_[\w+/=]+", added.text)[0]
    own_page = f"{PAGE}{Channel.objects.get().pk}/"
    receiver.status = 503
    failed = admin.post(f"{own_page}test/")
    receiver.status = 200
    worked = admin.post(f"{own_page}test/", follow=True)
    narrowed = FORM | {"url": "", "only_for": f"group-{group.pk}"}
    changed = admin.post(own_page, narrowed, follow=True)
    editing = admin.get(own_page)

    assert "no-store" in added["Cache-Control"]
    assert re.search("test to Paging failed.*503", failed.text)
    assert "Working" in worked.text
    got = receiver.got[1]
    assert Webhook(secret).verify(got.body, got.headers)["type"] == "notification.test"
    assert "Only items assigned to Finance" in changed.text
    assert f'value="group-{group.pk}" selected' in editing.text
    assert unseal(Channel.objects.get().sealed_url) == url
    stored = str(list(Channel.objects.values()))

    group.delete()
    assert "Its group was removed" in admin.get(PAGE).text
    assert "No channels yet" in admin.post(f"{own_page}remove/", follow=True).text
    assert admin.post(f"{own_page}test/").status_code == 404

    assert Channel.objects.values_list("sealed_url", "sealed_secret").get() == ("", "")
    events = AuditEvent.objects.filter(kind__startswith="channel.").order_by("sequence")
    assert [(each.kind, each.actor, each.facts()["group"]) for each in events] == [
        ("channel.added", "admin", None),
        ("channel.changed", "admin", "Finance"),
        ("channel.removed", "admin", None),
    ]
    later = [page.text for page in (failed, worked, changed, editing)]
    everything = "".join([*later, stored, *(each.body for each in events)])
    assert TOKEN not in everything + added.text
    assert secret not in everything


def test_the_page_says_what_is_wrong_or_missing_and_repeats_no_url(
    cast, inbox, settings, monkeypatch
):
    admin = cast.admin.client()
    good = FORM | {"kind": "apprise", "url": f"slack://T000/B000/{TOKEN}"}
    assert admin.post(f"{PAGE}new/", good).status_code == 303

    for wrong, words in [
        ({"name": "Paging"}, "already has a channel"),
        ({"occasions": []}, "at least one"),
        ({"url": f"syslog://{TOKEN}"}, "acts on the machine"),
        ({"url": TOKEN}, "Enter one apprise URL"),
        ({"kind": "webhook"}, "must start with http"),
    ]:
        refused = admin.post(f"{PAGE}new/", good | {"name": "Other"} | wrong)
        assert (refused.status_code, words in refused.text) == (422, True), wrong
        assert TOKEN not in refused.text
    assert Channel.objects.count() == 1

    warnings = ("REVIEW_INBOX_URL", "[notifications]")
    settings.PUBLIC_URL = "https://inbox.example.com"
    assert not any(words in admin.get(PAGE).text for words in warnings)
    settings.PUBLIC_URL = ""
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert all(words in admin.get(PAGE).text for words in warnings)

    actions.remove(cast.admin.actor, inbox)
    assert Channel.objects.get().sealed_url == ""
