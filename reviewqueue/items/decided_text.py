"""The masked text that is derived from an item's decisions: what History lists and finds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from reviewqueue.actions.telling import is_secret, shortened, whole_masks
from reviewqueue.core.masks import masks_of
from reviewqueue.items import search
from reviewqueue.items.headlines import follow_edit, headline_of
from reviewqueue.lib import jsontext
from reviewqueue.masking.masks import Masks
from reviewqueue.models import Chosen, DecidedPart, Decision, Inbox, Item
from reviewqueue.questions.stored import question_from_json
from reviewqueue.questions.wording import one_line, shown


@dataclass(frozen=True)
class DecidedText:
    # These two are blank when it sends the arguments as they were asked.
    headline: str = ""
    summary: str = ""
    words: str = ""

    @classmethod
    def of(cls, content: Mapping[str, Any], masks: Masks, inbox: Inbox) -> "DecidedText":
        """From a decision's contents."""
        answers = content.get("answers", [])
        entered = [
            each[key] for each in answers for key in ("args", "text", "value") if key in each
        ]
        reason = content.get("reason", "")
        if not (entered or reason):
            return NOTHING
        parts = zip(content["question"]["parts"], answers, strict=False)
        edits = [(part["args"], each["args"]) for part, each in parts if each.get("args")]
        headline = _headline(content, masks, inbox) if edits else ""
        words = search.words_of([masks.cover(entered), masks.cover_typed(reason), headline])
        return cls(headline, _summary(masks.cover(edits)), words)

    def make_searchable(self, item: Item) -> None:
        if self.words:
            search.add_words(item, self.words)


NOTHING = DecidedText()


def refresh(item: Item) -> None:
    """After the item's own words were stored afresh, perhaps under other masks."""
    masks = masks_of(item)
    for decision in Decision.objects.filter(item=item).select_related("content"):
        content = decision.content.read()
        text = DecidedText.of(content, masks, item.inbox)
        text.make_searchable(item)
        if (text.headline, text.summary) != (decision.headline, decision.summary):
            decision.headline, decision.summary = text.headline, text.summary
            decision.save(update_fields=["headline", "summary"])
        names = [part["name"] for part in content["question"]["parts"]] if content else []
        parts = list(decision.parts.order_by("position"))
        for part, name in zip(parts, names, strict=False):
            part.action = jsontext.storable(masks.cover(name), 100)
        DecidedPart.objects.bulk_update(parts, ["action"], batch_size=200)
    follow_edit(item)


def remask_choices(item: Item, old_masks: Masks) -> None:
    """The ids and labels of the buttons that were pressed, which History lists."""
    masks = masks_of(item)
    for chosen in Chosen.objects.filter(decision__item=item):
        chosen.choice = jsontext.storable(masks.cover_line(old_masks.real_text(chosen.choice)), 100)
        chosen.label = jsontext.storable(masks.cover_line(old_masks.real_text(chosen.label)), 100)
        chosen.save()


def _headline(content: Mapping[str, Any], masks: Masks, inbox: Inbox) -> str:
    asked = masks.cover_question(question_from_json(content["question"]))
    parts = zip(asked.parts, content["answers"], strict=False)
    edited = [replace(p, args=p.args | masks.cover(each.get("args") or {})) for p, each in parts]
    line = headline_of(replace(asked, parts=tuple(edited)), inbox.action_settings, masks)
    # A title that an agent or a rule wrote may quote the old values.
    return shortened(f"Edited from: {line}", 300) if line == asked.title else line


def _summary(edits: list[tuple[dict[str, Any], dict[str, Any]]]) -> str:
    """The changed values first. The description is left out: it may quote the old ones."""
    changed = [
        f"{name}: {'changed' if is_secret(name) else _short(value)}"
        for _, edit in edits
        for name, value in edit.items()
    ]
    kept = [
        _short(value)
        for args, edit in edits
        for name, value in args.items()
        if name not in edit and not is_secret(name)
        if isinstance(value, str | int | float) and not isinstance(value, bool)
    ]
    return shortened(" · ".join([*changed, *kept][:12]), 200)


def _short(value: Any) -> str:
    return whole_masks(one_line(value, 80) if isinstance(value, str) else shown(value, 80))
