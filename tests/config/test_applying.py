from types import SimpleNamespace

import pytest

from inbox.accounts import tokens, users
from inbox.accounts.models import User
from reviewqueue.core.access import OPERATOR, Role
from reviewqueue.core.secrets import Credentials
from reviewqueue.models import AuditEvent, Group, Inbox, Item
from reviewqueue.policies import groups
from tests.config.conftest import EVERYTHING, edited
from tests.forms.pages import everything_stored
from tests.rig.cast import add_inbox
from tests.rig.policies import add_policy

BARE = '[inboxes.payments]\nurl = "https://agents.invalid"\n'
LAST = "body = \"{'answer': resume}\""


def live(slug):
    return Inbox.objects.get(slug=slug, removed_at=None)


def test_applying_is_on_the_record_and_changes_nothing_the_second_time(config):
    planned = config.apply(EVERYTHING, "--dry-run")
    assert not any(everything_stored()[name] for name in ("User", "Inbox", "AuditEvent"))

    done = config.apply(EVERYTHING)

    assert done.splitlines()[:-2] == planned.splitlines()[:-1]
    assert '+ inboxes.payments.policies.Large.when = "args.amount > 1000"' in done
    kinds = list(AuditEvent.objects.order_by("sequence").values_list("kind", flat=True))
    assert {"user.added", "user.linked", "inbox.added", "policy.added", "rule.added"} < set(kinds)
    assert kinds[-1] == "config.applied"
    before, exported = everything_stored(), config.export()
    for text, flags in ((EVERYTHING, []), (EVERYTHING, ["--prune"]), (exported, ["--prune"])):
        assert config.apply(text, *flags) == "Nothing to change.\n"
    config.forget_secrets()
    assert config.apply(exported, "--prune") == "Nothing to change.\n"
    assert everything_stored() == before


def test_only_prune_removes_and_it_leaves_users(config):
    config.apply(EVERYTHING)
    before = everything_stored()

    said = config.apply(BARE)

    assert everything_stored() == before
    for key in ("inboxes.cargo", "inboxes.payments.policies.Large", "groups.managers"):
        assert f"kept without --prune: {key}\n" in said

    assert "- inboxes.payments.api_key_env = (a secret)" in config.apply(BARE, "--prune")

    assert everything_stored()["User"] == before["User"]
    assert not Group.objects.exists()
    pruned = config.export()
    config.cli.run("inbox", "remove", "payments")
    config.cli.run("inbox", "add", "payments", "--url", "https://agents.invalid")
    assert config.export() == pruned


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('assign_to = "manager"', 'assign_to = "x"', 'policies."Everything else".assign_to: There'),
        ('after = "4h"', 'after = "soon"', "inboxes.payments.policies[1]"),
        ('"Everything else"', '"Large"', "policies[2]: It repeats entry 1"),
        ('agents = ["bot"]', 'agents = ["manager"]', "inboxes.cargo.agents: "),
        ('subject = "a-17"', 'subject = " "', "users.examiner.sso: Give the subject"),
        ('members = ["director"]', 'members = ["examiner"]', "auditors cannot review"),
        ("undo_seconds = 10", "undo_seconds = 99", "inboxes.payments.undo_seconds: The time"),
        ("undo_seconds = 10", "undo_secs = 10", "undo_secs: There is no such key. Did you mean"),
        ("paused = true", 'paused = "yes"', "paused: It must be true or false"),
        ('"Any",', '"Any"', "rules[2]: In its JSON text"),
        (LAST, 'body = "{"', "inboxes.cargo.callback.body: "),
        ('"INBOX_PAYMENTS_API_KEY"', '"hush-key"', "api_key_env: Give the name"),
        ('"INBOX_PAYMENTS_API_KEY"', '"REVIEW_INBOX_SECRET_KEY"', "never sent anywhere"),
        ('api_key_env = "INBOX_PAYMENTS_API_KEY"', 'api_key = "hush"', "never written here"),
        ("_MAIL_URL", "_POST_URL", "Mail.url_env: INBOX_PAYMENTS_CHANNEL_POST_URL is not set"),
        ("INBOX_CARGO_SIGNING_SECRET", "INBOX_PAYMENTS_API_KEY", "signing_secret_env: A signing"),
        ("[users.bot]", "[users.Manager]", "users.Manager: This name is given twice"),
        ('graph = "pay"', "graph = “pay”", "line 28, column 9). Replace the curly quotes"),
        ('graph = "pay"', 'graph =\xa0"pay"', "invisible character U+00A0"),
        (r"'PO-\d+'", r'"PO-\d+"', "backslash in 'single quotes'"),
        ("version = 1", "version = 2", "version: It must be 1"),
        ("version = 1", "a = " + "[" * 5000, "nested"),
        (EVERYTHING, "# Nothing yet\n", "holds no set-up"),
    ],
    ids=lambda value: value[:20],
)
def test_an_error_names_its_place_and_nothing_is_changed(config, old, new, said):
    before = everything_stored()

    refusal = config.refusal(edited(old, new), "--prune")

    assert said in refusal
    assert "hush" not in refusal
    assert everything_stored() == before


def test_a_file_means_the_same_however_it_was_saved(config):
    config.apply(EVERYTHING)
    windows = EVERYTHING.replace("\n", "\r\n")

    for data in (windows.encode("utf-8-sig"), windows.encode("utf-16"), EVERYTHING.rstrip()):
        assert config.apply(data, "--prune") == "Nothing to change.\n"
    assert config.apply(edited('"a-17"', '"a-17 "')) == "Nothing to change.\n"
    assert "Save it as UTF-8" in config.refusal(windows.encode("cp1252"))


def test_a_stored_secret_never_follows_its_inbox_to_another_host(config, monkeypatch):
    config.apply(EVERYTHING)
    config.forget_secrets()
    moved = edited("agents.invalid", "other.invalid")

    for key, variable in (
        ("api_key_env", "API_KEY"),
        ("oauth.client_secret_env", "CLIENT_SECRET"),
        ("headers_env", "HEADER_X_TENANT"),
    ):
        assert f"inboxes.payments.{key}: " in config.refusal(moved)
        monkeypatch.setenv(f"INBOX_PAYMENTS_{variable}", "new")

    assert "~ inboxes.payments.api_key_env: the secret is replaced" in config.apply(moved)
    assert Credentials.of(live("payments")).headers == (("X-Tenant", "new"),)


def test_items_move_and_close_as_the_dry_run_says(config, inbox, make_item):
    add_policy(inbox, "Two", approvals=2)
    old, third = (add_inbox(name, f"https://{name}.invalid") for name in ("old", "third"))
    items = [make_item(graph="refund"), make_item(), make_item(inbox=old), make_item(inbox=third)]
    text = """
        [inboxes.refunds]
        url = "https://agents.invalid"
        graph = "refund"
        paused = true
        policies = [{ name = "Two", approvals = 2 }]
        [inboxes.renamed]
        url = "https://agents.invalid"
        [inboxes.third]
        url = "https://moved.invalid"
    """
    before = everything_stored()

    said = config.apply(text, "--prune", "--dry-run")

    assert everything_stored() == before
    assert "1 waiting item of “old” will close." in said
    assert "1 waiting item of “third” will be looked for at the new URL" in said
    lost = {
        line.split("“")[2]: "will stop applying" in line
        for line in said.split("\n")
        if "will move" in line
    }
    assert {name[:7]: loses for name, loses in lost.items()} == {"refunds": False, "renamed": True}

    config.apply(text, "--prune")

    now = [Item.objects.get(pk=each.pk) for each in items]
    assert [(each.inbox.slug, each.status) for each in now] == [
        ("refunds", "open"),
        ("renamed", "open"),
        ("old", "superseded"),
        ("third", "open"),
    ]
    assert now[0].oversight.approvals_needed == 2
    assert now[3].thread.deployment == live("third").deployment


def test_open_items_take_up_rules_and_masks(config, inbox, make_item):
    item = make_item({"type": "draft", "task": "Write to clerk@example.com"})

    config.apply(EVERYTHING)

    item.refresh_from_db()
    assert item.title.startswith("Write to ")
    assert "clerk@" not in item.title


def test_the_order_in_the_file_is_the_order_that_counts(config, inbox, make_item):
    def file(*names):
        choices = '[{id="ok", label="OK", reply="1"}]'
        return "".join(
            f'[[inboxes.payments.policies]]\nname = "{name}"\nassign_to = "{name}"\n'
            f'[[inboxes.payments.rules]]\nname = "{name}"\nwhen = "true"\nchoices = {choices}\n'
            for name in names
        )

    config.apply(file("reviewer-1", "admin"))
    ids = set(inbox.policies.values_list("pk", flat=True))

    assert "policies: the order becomes" in config.apply(file("reviewer-2", "reviewer-1"))

    order = ["reviewer-2", "reviewer-1", "admin"]
    assert (
        [it.name for it in inbox.rules.all()] == [it.name for it in inbox.policies.all()] == order
    )
    assert ids < set(inbox.policies.values_list("pk", flat=True))  # So no deadline starts again.
    assert make_item().handling.assignee.username == "reviewer-2"
    assert add_policy(inbox, "Newest", priority=1) == inbox.policies.last()


def test_changes_that_wait_on_each_other_can_come_in_any_order(config):
    config.apply(EVERYTHING)
    token = tokens.create_token(OPERATOR, users.find("bot"))
    text = edited('role = "admin"', 'role = "auditor"').replace("inboxes.cargo", "inboxes.freight")

    assert "users.admin: admin is the only admin" in config.refusal(text, "--prune")
    config.apply(edited("[users.director]", '[users.director]\nrole = "admin"', text), "--prune")

    assert [each.username for each in User.objects.filter(role="admin")] == ["director"]
    assert tokens.actor_for_token(token).name == "bot"


def test_what_single_sign_on_sets_is_left_alone(config, settings):
    config.apply(EVERYTHING)
    settings.OIDC = SimpleNamespace(issuer="https://id.example.com", synced_groups={"Managers"})
    managers = Group.objects.get(name="managers")
    groups.change(OPERATOR, managers.pk, "managers", ["director"])
    users.change(OPERATOR, users.find("examiner"), role=Role.REVIEWER)

    assert config.apply(EVERYTHING, "--prune") == "Nothing to change.\n"
    assert "groups.managers.members: Single sign-on sets them" in config.cli.err
    assert "[groups.managers]\n\n" in config.export()


def test_an_old_export_lets_nobody_back_in_and_a_new_auditor_breaks_none(config):
    config.apply(EVERYTHING)
    old = config.export()
    users.change(OPERATOR, users.find("manager"), active=False)
    assert config.apply(old, "--prune") == "Nothing to change.\n"

    users.change(OPERATOR, users.find("director"), role=Role.AUDITOR)
    assert config.apply(config.export(), "--prune") == "Nothing to change.\n"
