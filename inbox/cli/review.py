"""list, show and decide."""

import json
import sys
from argparse import Namespace
from typing import Any

from ninja.responses import NinjaJSONEncoder

from inbox import textfiles
from inbox.accounts import users
from inbox.cli.terminal import one_line, print_table, quoted
from reviewqueue.actions.headlines import beyond
from reviewqueue.actions.telling import shortened
from reviewqueue.api.describing import described
from reviewqueue.core import access
from reviewqueue.core.access import OPERATOR, Actor
from reviewqueue.core.masks import masks_of
from reviewqueue.decisions import decide as decisions
from reviewqueue.decisions.reasons import Reasons
from reviewqueue.items import quick_answers
from reviewqueue.items.content import shown_question
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Forbidden, Invalid
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.models import Inbox, Item
from reviewqueue.policies import proposals
from reviewqueue.privacy import revealing
from reviewqueue.questions.model import Asks, InvalidAnswer, Part, Problem
from reviewqueue.questions.stored import parse_answers
from reviewqueue.queue import health
from reviewqueue.queue.listing import Selection

_FLAGS = {
    Asks.ARGS: " --args JSON",
    Asks.TEXT: " --text TEXT",
    Asks.OPTIONAL_TEXT: " [--text TEXT]",
    Asks.VALUE: " --value JSON",
}


def list_items(options: Namespace) -> None:
    actor = _actor(options)
    if options.status not in ("all", *Item.Status.values):
        raise Invalid(f"--status must be all, or one of: {', '.join(Item.Status.values)}.")
    visible = access.visible_inboxes(actor).select_related("sync")
    inboxes = [access.find_inbox(actor, options.inbox)] if options.inbox else list(visible)
    selection = Selection(
        tuple(inbox.pk for inbox in inboxes),
        statuses=() if options.status == "all" else (options.status,),
        thread_key=options.thread,
        words=options.search,
    )
    page = selection.page(options.limit, options.cursor)
    items = page.items()
    if options.json:
        _print_json({"items": described(items), "next_cursor": page.next_cursor})
    elif items:
        print_table([_row(item) for item in items])
        if page.next_cursor:
            _remark(f"There are more. Add --cursor={page.next_cursor}")
    else:
        print("No items match.")
    _warn_of_troubles([inbox for inbox in inboxes if not inbox.removed_at])


def show(options: Namespace) -> None:
    actor = _actor(options)
    item = (revealing.reveal if options.reveal else access.find_item)(actor, options.id)
    [shown] = described([item], actor if options.reveal else None)
    if options.json:
        return _print_json(shown)
    question = shown_question(item)
    question = masks_of(item).real_question(question) if options.reveal else question
    print(f"Item {item.pk}: {one_line(shown['headline'])}")
    executed = item.repeated and not item.repeat_of  # The other kind is among its warnings.
    repeated = "This was answered and executed before." if executed else ""
    facts = {
        "Inbox": item.inbox.slug,
        "Thread": item.thread.key,
        "Asked": f"{item.asked_at:%Y-%m-%d %H:%M:%S %Z}",
        "Status": _status(item),
        "Attention": "An admin must look into this and close it." if item.flagged else "",
        "Note": shown["note"],
        "Warning": quick_answers.why_not(item) if item.copied else repeated,
        "Decided by": shown.get("decided_by"),
        "Due": f"{due:%Y-%m-%d %H:%M:%S %Z}" if (due := shown["due_at"]) else "",
        "Approvals": _approvals(shown),
        "Version": shown["version"],
    }
    for name, fact in facts.items():
        if fact:
            print(f"{name + ':':<12}{one_line(fact)}")
    for warning in shown["warnings"]:
        print(f"{'Warning:':<12}{one_line(warning)}")
    proposed = shown.get("approvals", {}).get("answers", [])
    question = proposals.laid_over(question, parse_answers(proposed))
    _print_text("Description", question.description)
    if question.details:
        _print_text("Details", jsontext.pretty(question.details))
    for number, part in enumerate(question.parts, 1):
        name = part.name and f": {one_line(part.name)}"
        print(f"\nPart {number} of {len(question.parts)}{name}")
        _print_part(part)
        _print_effect(shown["parts"][number - 1])
    if item.status == Item.Status.OPEN:
        for doing, labels in vars(Reasons.of(item.inbox)).items():
            _print_text(f"Reasons for {doing} (--reason-label)", "\n".join(labels))
    if proposed:
        _print_text("Answers so far", jsontext.pretty(proposed))
    if "resume" in shown:
        _print_text("Value for the graph", jsontext.pretty(shown["resume"]))


def decide(options: Namespace) -> None:
    actor = _actor(options)
    try:
        answers = parse_answers(_answers(options))
        decisions.decide(
            actor,
            options.id,
            answers,
            options.version,
            reason=options.reason,
            reason_label=options.reason_label,
        )
    except InvalidAnswer as error:
        raise Invalid(" ".join(map(_placed, error.problems))) from None
    item = access.find_item(actor, options.id)
    [shown] = described([item])
    if options.json:
        _print_json(shown)
    elif item.status == Item.Status.OPEN:
        print(f"Answered item {item.pk} as {actor.name}. Approvals: {one_line(_approvals(shown))}.")
    else:
        print(f"Decided item {item.pk} as {actor.name}. A worker sends the answer.")
    _warn_of_troubles([item.inbox])


def _approvals(shown: dict[str, Any]) -> str:
    if not (count := shown.get("approvals")):
        return ""
    turn = f", next from the group {count['next_group']}" if count["next_group"] else ""
    return f"{count['given']} of {count['needed']}{turn}"


def _actor(options: Namespace) -> Actor:
    if options.user is None:
        return OPERATOR
    user = users.find(options.user)
    if not user.is_active:
        raise Forbidden(f"{user.username} is deactivated.")
    return Actor.of(user, "cli")


def _answers(options: Namespace) -> Json:
    answer: JsonObject = {} if options.text is None else {"text": options.text}
    for name in ("args", "value"):
        if (given := getattr(options, name)) is not None:
            answer[name] = _parse(name, given)
    if options.answers is None:
        return [{"choice": options.choice, **answer}]
    if answer:
        raise Invalid("With --answers, put text, args and value inside each answer.")
    return _parse("answers", options.answers)


def _parse(flag: str, given: str) -> Json:
    try:
        return jsontext.parse(textfiles.read_stdin() if given == "-" else given)
    except jsontext.BadJson as error:
        hint = " Text needs its own quotes: --value '\"yes\"'." if flag == "value" else ""
        raise Invalid(f"--{flag} cannot be read. {error}{hint}") from None


def _placed(problem: Problem) -> str:
    """A page puts the message beside its field; here it must name the field."""
    place = [] if problem.part is None else [f"part {problem.part + 1}"]
    if problem.field:
        place.append(".".join(map(str, (problem.field, *problem.path))))
    return f"{problem.message} ({', '.join(place)})" if place else problem.message


def _print_json(value: object) -> None:
    print(json.dumps(value, cls=NinjaJSONEncoder, indent=2))  # All ASCII, so safe in a terminal.


def _row(item: Item) -> dict[str, object]:
    return {
        "id": item.pk,
        "inbox": item.inbox.slug,
        "status": _status(item),
        "asked (utc)": f"{item.asked_at:%Y-%m-%d %H:%M}",
        "headline": item.headline,
        "summary": shortened(beyond(item.current_summary, item.headline), 60),
    }


def _print_part(part: Part) -> None:
    _print_text("Description", part.description)
    if part.args:
        _print_text("Arguments", jsontext.pretty(part.args))
    print("Choices:")
    for choice in part.choices:
        meaning = " - ".join(filter(None, [choice.label, choice.hint]))
        print(f"  {one_line(choice.id)}{_FLAGS.get(choice.asks, '')}  ({one_line(meaning)})")
        if choice.schema is not None:
            print(quoted(jsontext.pretty(choice.schema)))


def _print_effect(part: dict[str, Any]) -> None:
    if part["effect"]:
        print(f"Effect: {part['effect']}")
    if part["contradiction"]:
        print(f"Contradiction: {one_line(part['contradiction'])}")
    _print_text("Result", part["result"])


def _status(item: Item) -> str:
    return f"{item.status}, contradicted" if item.contradicted else item.status


def _print_text(heading: str, text: str) -> None:
    if text:
        print(f"{heading}:\n{quoted(text)}")


def _warn_of_troubles(inboxes: list[Inbox]) -> None:
    """A queue that is not being kept up must never just look empty."""
    for trouble in health.troubles(inboxes).values():
        _remark(f"{trouble.inbox.slug} {trouble.headline}. {trouble.cause}")
    if not health.live_workers():
        _remark("No worker is running, so nothing is fetched or sent. Start review-inbox serve.")


def _remark(message: str) -> None:
    print(one_line(message), file=sys.stderr)
