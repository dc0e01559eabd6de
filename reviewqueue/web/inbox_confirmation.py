"""Asks before an inbox is saved with a mistake, or in a way that moves or closes questions."""

from dataclasses import dataclass

from django.http import HttpRequest

from reviewqueue.core.access import Actor
from reviewqueue.inboxes import preview
from reviewqueue.inboxes.actions import Settings
from reviewqueue.lib import jsontext
from reviewqueue.models import Inbox


@dataclass(frozen=True)
class Confirmation:
    warnings: list[str]
    token: str


def still_to_confirm(
    request: HttpRequest, actor: Actor, inbox: Inbox | None, kind: str, given: Settings
) -> Confirmation | None:
    """A confirmation holds only for the URL, the graph and the consequences that it showed."""
    if inbox:
        found = preview.of_changing(actor, inbox, given)
    else:
        found = preview.of_adding(actor, "", given, kind)
    token = jsontext.digest([given.url, given.graph, found.version])[:16]
    if not (warnings := found.warnings) or request.POST.get("confirmed") == token:
        return None
    return Confirmation(warnings, token)
