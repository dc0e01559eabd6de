import json
import tomllib

import pytest
from django.apps import apps
from hypothesis import given, settings
from hypothesis import strategies as st

from inbox.config import writing
from inbox.config.stored import JsonText, Secret
from reviewqueue.core.secrets import unseal
from reviewqueue.models import AuditEvent
from tests.config.conftest import EVERYTHING, thrown_away

# For each table of settings: its fields that the file holds, and those that it leaves out.
SETTINGS = {
    "User": ("username role email is_active", "password last_login created_at"),
    "Identity": ("user issuer subject", "trusted_until admitted"),
    "Group": ("name members", ""),
    "Inbox": (
        "slug name kind url graph sealed_credentials callback_url callback_body callback_end_body "
        "callback_deduplicates sealed_signing_secrets paused send_strings reviewers_may_end "
        "allow_messages decide_in_slack image_hosts undo_seconds masking action_views reasons "
        "pushes_per_hour max_open_items",
        "deployment sealed_hook_secret created_at removed_at limit_reached_at",
    ),
    "Membership": ("inbox user role", ""),
    "Rule": ("inbox name definition", ""),
    "Policy": ("inbox name definition", "version position"),  # The list's order is its position.
    "WorkingHours": ("inbox definition", ""),
    "Workflow": ("inbox definition", ""),
    "Privacy": ("inbox allow_reveal retention_days", ""),
    "Channel": (
        "inbox name kind scheme sealed_url sealed_secret occasions only_assigned assignee group",
        "person way is_digest digest_hour time_zone "  # A person's own.
        "lease leased_until removed_at sent_at failure given_up_at",
    ),
}
PEOPLES_OWN = "Absence Link SavedView SlackLink Token"
WHAT_HAPPENED = """
    AuditEvent AuditHead Badge BulkResult Change Chosen Clock Content DecidedPart Decision
    DecisionPolicy Delivery Failures Handling Heartbeat Hint Item ItemContent Message NamedAction
    Notice OldId Oversight PendingItem Presence PushCount PushedQuestion PushedRun Residue SlackPost
    SlackSender StartedRun Sync Tally Thread Words
"""
MODELS = {
    model.__name__: model
    for model in apps.get_models()
    if model._meta.app_label in ("reviewqueue", "accounts")
}


def test_every_setting_is_in_the_file_or_left_out_on_purpose():
    """If this fails, add the new setting to inbox/config/ and everything.toml, or list it here."""
    assert set(MODELS) == {*SETTINGS, *PEOPLES_OWN.split(), *WHAT_HAPPENED.split()}
    for name, listed in SETTINGS.items():
        meta = MODELS[name]._meta
        fields = {each.name for each in (*meta.fields, *meta.many_to_many)} - {"id"}
        assert fields == set(" ".join(listed).split()), name


def stored_settings():
    """Read from the tables, and not by the code that exports."""
    return {
        (name, field): sorted((_value(row, field) for row in MODELS[name].objects.all()), key=str)
        for name, (fields, _) in SETTINGS.items()
        for field in fields.split()
    }


def _value(row, field):
    value = getattr(row, field)
    if field == "members":
        return sorted(each.username for each in value.all())
    if field == "masking" and value:
        return json.loads(value) | {"key": "is random"}
    if field == "definition":
        return json.dumps(json.loads(value), sort_keys=True)
    if field.startswith("sealed_") and value:
        return json.loads(unseal(value))[0] if "signing" in field else unseal(value)
    named = (getattr(value, each) for each in ("slug", "username", "name") if hasattr(value, each))
    return next(named, value)


def test_an_installation_is_rebuilt_from_its_export(config):
    with thrown_away():
        config.apply(EVERYTHING)
        exported, original = config.export(), stored_settings()
    for (name, field), values in original.items():
        default = MODELS[name]._meta.get_field(field).get_default()
        assert any(each not in (default, []) for each in values), f"No {name} sets {field}."
    assert "hush" not in exported + config.cli.err

    assert "hush" not in config.apply(exported)

    assert (stored_settings(), config.export()) == (original, exported)
    assert not [each for each in AuditEvent.objects.all() if "hush" in each.body]


def test_without_the_encryption_key_nothing_is_exported_or_overwritten(config, settings):
    config.apply(EVERYTHING)
    settings.ENCRYPTION_KEY = "another"

    assert "REVIEW_INBOX_ENCRYPTION_KEY" in config.cli.refusal("config", "export")
    assert "REVIEW_INBOX_ENCRYPTION_KEY" in config.refusal(EVERYTHING, "--prune")


AWKWARD = st.lists(st.sampled_from([*"'\"\\\n\r\t\0\x1b\x7f\u2028\ufeffé😀 #=.", "'''", "\r\n"]))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(AWKWARD.map("".join))
def test_any_text_is_read_back_as_it_was(text):
    rule = {"when": text, text: None, "half": "\ud800"}
    document = {text: {"name": text, "list": [text], "rules": [JsonText(rule)]}}

    [(key, read)] = tomllib.loads(writing.as_toml(document)).items()

    assert (key, read["name"], read["list"]) == (text, text, [text])
    assert json.loads(read["rules"][0]) == rule


@pytest.mark.parametrize("names", [("a-b", "a_b"), ("財務", "法務")])
def test_two_secrets_never_share_a_variable(names):
    document = {name: Secret((name, "api key"), "hush") for name in names}

    assert len(set(writing.variables(document).values())) == 2
