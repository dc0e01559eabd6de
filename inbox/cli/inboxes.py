"""inbox add, edit, list, changes, check, pause, resume, remove, token and secret."""

import json
import sys
from argparse import Namespace

from inbox import textfiles
from inbox.accounts.agents import enrolling
from inbox.cli import previews
from inbox.cli.terminal import line_from_stdin, one_line, print_table
from reviewqueue.api import changes
from reviewqueue.core import secrets
from reviewqueue.core.access import OPERATOR, find_inbox
from reviewqueue.core.transactions import write_transaction
from reviewqueue.inboxes import actions, members, preview
from reviewqueue.inboxes.actions import Settings
from reviewqueue.inboxes.callbacks import CallbackSettings
from reviewqueue.inboxes.oauth import OAuthSettings
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Inbox, Item
from reviewqueue.push import limits
from reviewqueue.queue import counters, health, progress
from reviewqueue.sources.base import SourceError


def add(options: Namespace) -> None:
    given = _settings(options)
    found = preview.of_adding(OPERATOR, options.slug, given, options.kind)
    if options.dry_run:
        return previews.print_dry_run(found)
    with write_transaction():
        inbox = actions.add(OPERATOR, options.slug, given, options.kind)
        for name in options.member:
            members.add(OPERATOR, inbox, name)
    previews.warn(found)
    if inbox.source_kind.has_threads:
        print(f"Added {inbox.slug}: {inbox.graph or 'every graph'} at {inbox.url}")
    else:
        print(f"Added {inbox.slug}: {inbox.summary}")
        print(f"Make its agent a token with: review-inbox inbox token {inbox.slug} NAME")
    _print_secret(inbox, None)
    previews.print_progress()


def edit(options: Namespace) -> None:
    given = _settings(options)
    before = find_inbox(OPERATOR, options.slug)
    found = preview.of_changing(OPERATOR, before, given)
    if options.dry_run:
        return previews.print_dry_run(found)
    with write_transaction():
        inbox = actions.change(OPERATOR, before, given)
        for name in options.member:
            members.add(OPERATOR, inbox, name)
        for name in options.remove_member:
            members.remove(OPERATOR, inbox, name)
    previews.warn(found)
    print(f"Saved {inbox.slug}.")
    _print_secret(inbox, before)
    previews.print_progress()


def token(options: Namespace) -> None:
    inbox = find_inbox(OPERATOR, options.slug)
    warning = enrolling.name_warning(inbox, options.name)
    print(enrolling.token_for(OPERATOR, inbox, options.name))
    if warning:
        print(one_line(f"Warning: {warning}"), file=sys.stderr)


def rotate_secret(options: Namespace) -> None:
    print(actions.rotate_secret(OPERATOR, find_inbox(OPERATOR, options.slug)))


def pause(options: Namespace) -> None:
    actions.change(OPERATOR, find_inbox(OPERATOR, options.slug), Settings(paused=True))
    print(f"Paused {options.slug}.")


def resume(options: Namespace) -> None:
    actions.change(OPERATOR, find_inbox(OPERATOR, options.slug), Settings(paused=False))
    print(f"Resumed {options.slug}.")


def remove(options: Namespace) -> None:
    inbox = find_inbox(OPERATOR, options.slug)
    found = preview.of_removing(OPERATOR, inbox)
    if options.dry_run:
        return previews.print_dry_run(found)
    actions.remove(OPERATOR, inbox)
    previews.warn(found)
    print(f"Removed {options.slug}. Its history stays.")
    previews.print_progress()


def show_changes(options: Namespace) -> None:
    if options.json:
        return print(changes.ChangesOut(**changes.described(OPERATOR)).model_dump_json(indent=2))
    found = progress.seen_by(OPERATOR)
    for change in found:
        print(one_line(change.sentence))
    if not found:
        print("Every change of settings has been applied to its items.")
    elif not health.live_workers():
        print(progress.NO_WORKER)


def check(options: Namespace) -> int:
    inboxes = [find_inbox(OPERATOR, options.slug)] if options.slug else _all()
    failed = False
    for inbox in inboxes:
        try:
            result = _checked(inbox)
        except SourceError as error:
            result, failed = str(error), True
        print(one_line(f"{inbox.slug}: {result}"))
    if not inboxes:
        print("There are no inboxes to check.")
    return int(failed)


def show_all(options: Namespace) -> None:
    inboxes = _all()
    counts = counters.counts([inbox.pk for inbox in inboxes])
    troubles = health.troubles(inboxes)
    rows = [
        {
            "slug": inbox.slug,
            "name": inbox.name,
            "kind": inbox.kind,
            "url": inbox.address,
            "graph": inbox.graph,
            "open": counts[inbox.pk, Item.Status.OPEN],
            "sync": _sync(inbox, troubles.get(inbox.pk)),
        }
        for inbox in inboxes
    ]
    if options.json:
        print(json.dumps(rows, indent=2))
    elif rows:
        print_table(rows)
    else:
        print("There are no inboxes. Add one with: review-inbox inbox add SLUG --url URL")
    if step := health.clock_step():
        print(step.headline, step.advice, file=sys.stderr)
    for notice in limits.notices(inboxes):
        print(one_line(notice.sentence), file=sys.stderr)


def _print_secret(saved: Inbox, before: Inbox | None) -> None:
    if secret := secrets.newly_made(saved, before):
        print(f"Its signing secret, which is not shown again: {secret}")


def _checked(inbox: Inbox) -> str:
    graphs = ", ".join(actions.check(OPERATOR, inbox)) or "none"
    if inbox.source_kind.has_threads:
        return f"connected. Graphs: {graphs}"
    return "connected. Nothing was posted." if inbox.address else "it has no callback to check."


def _sync(inbox: Inbox, trouble: health.Trouble | None) -> str:
    if trouble is None:
        return "in sync" if inbox.source_kind.has_threads else "ready"
    if trouble.is_fault:
        return f"{trouble.headline}: {trouble.cause}"
    standing = "paused" if trouble.kind == "paused" else "not synced yet"
    return ". ".join([standing, *map(str, trouble.blocked)])


def _all() -> list[Inbox]:
    return list(Inbox.objects.filter(removed_at=None).select_related("sync").order_by("slug"))


def _settings(options: Namespace) -> Settings:
    return Settings(
        name=options.name,
        url=options.url,
        graph=options.graph,
        api_key=line_from_stdin("API key") if options.api_key_stdin else None,
        headers=_headers(options.headers_file) if options.headers_file else None,
        send_strings=options.send_strings,
        reviewers_may_end=options.reviewers_may_end,
        decide_in_slack=options.decide_in_slack,
        allow_messages=options.allow_messages,
        image_hosts=options.image_host,
        undo_seconds=options.undo_seconds,
        pushes_per_hour=options.pushes_per_hour,
        max_open_items=options.max_open_items,
        callback=CallbackSettings(
            url=options.callback_url,
            preset=options.callback_preset,
            body=options.callback_body,
            end_body=options.callback_end_body,
            deduplicates=options.callback_deduplicates,
        ),
        oauth=OAuthSettings(
            token_url=options.oauth_token_url,
            client_id=options.oauth_client_id,
            client_secret=line_from_stdin("client secret") if options.oauth_secret_stdin else None,
            scope=options.oauth_scope,
        ),
    )


def _headers(path: str) -> list[tuple[str, str]]:
    headers = secrets.header_lines(textfiles.read_file(path).splitlines())
    if not headers:
        raise Invalid(f"{path} holds no headers. To remove an inbox's headers, use its page.")
    return headers
