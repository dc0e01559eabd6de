"""Changing the reasons that an inbox's reviewers can pick from."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from reviewqueue import audit
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration, lock_rows
from reviewqueue.core.masks import holds_personal_data
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions.reasons import Reasons, comparable, tidy
from reviewqueue.display import visible
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Inbox
from reviewqueue.models.decisions import LONGEST_LABEL

MOST_REASONS = 9  # One for each number key.


@write_transaction()
def save(actor: Actor, inbox: Inbox, changes: Mapping[str, Sequence[str]]) -> Reasons:
    """Replaces the lists that are named: `refusing`, `editing` or both."""
    require_admin(actor)
    lists = {name: _checked(labels, name, inbox) for name, labels in changes.items()}
    lock_configuration()
    lock_rows(Inbox.objects.filter(pk=inbox.pk))
    inbox.refresh_from_db(fields=["reasons"])
    before = Reasons.of(inbox)
    if (after := replace(before, **lists)) != before:
        inbox.reasons = jsontext.dump(asdict(after))
        inbox.save(update_fields=["reasons"])
        audit.record("inbox.reasons_changed", actor, inbox=inbox, slug=inbox.slug, **asdict(after))
    return after


def _checked(given: Sequence[str], field: str, inbox: Inbox) -> tuple[str, ...]:
    labels = tuple(filter(None, (tidy(each.removeprefix("\ufeff")) for each in given)))
    if len(labels) > MOST_REASONS:
        message = f"Give up to {MOST_REASONS} reasons for {field}, one for each number key."
        raise Invalid(f"{message} There are {len(labels):,}.", field)
    for position, label in enumerate(labels):
        if flaw := _flaw(label, labels[:position], inbox):
            raise Invalid(f"Reason {position + 1} for {field} {flaw}.", field)
    return labels


def _flaw(label: str, earlier: Sequence[str], inbox: Inbox) -> str:
    if len(label) > LONGEST_LABEL:
        return f"is longer than {LONGEST_LABEL} characters"
    if visible(label) != label:
        return f"holds a character that cannot be seen: {visible(label)}"
    if comparable(label) in map(comparable, earlier):
        return f"repeats “{label}”"
    if holds_personal_data(label, inbox):
        return "seems to hold personal data. Reasons stay on the record for ever, so leave it out"
    return ""
