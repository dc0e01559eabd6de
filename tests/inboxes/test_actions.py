import pytest

from reviewqueue.core import secrets
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.secrets import Credentials, Undecryptable
from reviewqueue.inboxes import actions
from reviewqueue.inboxes.actions import Settings
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.models import AuditEvent, Inbox

SECRETS = Credentials("s3cret-key", (("X-Team", "s3cret-header"),))


@pytest.fixture
def keyed(db):
    given = Settings(url="https://a.invalid", api_key=SECRETS.api_key, headers=SECRETS.headers)
    return actions.add(OPERATOR, "keyed", given)


def test_secrets_are_in_no_row_event_or_repr(keyed):
    changed = actions.change(OPERATOR, keyed, Settings(api_key="s3cret-new"))
    target = secrets.target_of(changed)

    assert (target.api_key, target.headers) == ("s3cret-new", SECRETS.headers)
    kept = [*Inbox.objects.values(), *AuditEvent.objects.values(), target, SECRETS]
    assert "s3cret" not in repr([*kept, Settings(api_key="s3cret")])
    assert AuditEvent.objects.get(kind="inbox.changed").facts()["credentials"] == "replaced"


@pytest.mark.parametrize("url", ["https://b.invalid", "https://a.invalid:8443", "http://a.invalid"])
def test_another_host_asks_for_each_secret_again(url, keyed):
    with pytest.raises(Invalid, match="API key again"):
        actions.change(OPERATOR, keyed, Settings(url=url))
    with pytest.raises(Invalid, match="headers again"):
        actions.change(OPERATOR, keyed, Settings(url=url, api_key="new"))

    moved = actions.change(OPERATOR, keyed, Settings(url=url, api_key="new", headers=[]))

    assert Credentials.of(moved) == Credentials("new")


def test_the_same_host_keeps_them(keyed):
    changed = actions.change(OPERATOR, keyed, Settings(url="A.invalid/agents/", graph="pay"))

    assert Credentials.of(changed) == SECRETS
    assert changed.sealed_hook_secret == keyed.sealed_hook_secret


def test_secrets_under_a_lost_encryption_key_can_be_entered_again(keyed, settings):
    settings.ENCRYPTION_KEY = "another"

    with pytest.raises(Undecryptable):
        secrets.target_of(keyed)
    mended = actions.change(OPERATOR, keyed, Settings(api_key="k"))
    assert Credentials.of(mended).api_key == "k"
    assert secrets.unseal(mended.sealed_hook_secret)


def test_a_refused_secret_is_not_quoted(keyed):
    for given in (
        Settings(api_key="s3cret\nkey"),
        Settings(headers=secrets.header_lines(["Bearer s3cret"])),
        Settings(headers=[("X-A", "s3cret\r\nHost: b")]),
        Settings(url="https://me:s3cret@a.invalid"),
    ):
        with pytest.raises(Invalid) as refusal:
            actions.change(OPERATOR, keyed, given)
        assert "s3cret" not in str(refusal.value)


def test_one_target_has_one_inbox_however_it_is_spelled(db):
    first = actions.add(OPERATOR, "first", Settings(url="http://127.0.0.1:2024", graph="pay"))
    second = actions.add(OPERATOR, "second", Settings(url="localhost:2024/"))

    with pytest.raises(Conflict, match="first"):
        actions.add(OPERATOR, "third", Settings(url=" LOCALHOST:2024 ", graph=" pay "))
    with pytest.raises(Conflict, match="first"):
        actions.change(OPERATOR, second, Settings(graph="pay"))
    actions.remove(OPERATOR, first)
    assert actions.change(OPERATOR, second, Settings(graph="pay")).graph == "pay"


def test_removing_deletes_the_secrets_and_frees_the_slug(keyed):
    actions.remove(OPERATOR, keyed)

    assert Inbox.objects.values_list("sealed_credentials", "sealed_hook_secret").get() == ("", "")
    again = actions.add(OPERATOR, "keyed", Settings(url=keyed.url))
    assert Credentials.of(again) == Credentials()


def test_a_slug_is_made_from_any_name(db):
    names = ("Air cargo", "Air cargo", "Import", "支払い")
    added = [
        actions.add(OPERATOR, "", Settings(name=name, url="a.invalid", graph=str(number)))
        for number, name in enumerate(names)
    ]

    assert [inbox.slug for inbox in added] == ["air-cargo", "air-cargo-2", "import-2", "inbox"]
