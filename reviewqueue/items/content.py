"""Reads an item's payload with its inbox's rules, and keeps the result for pages to show."""

import json
from dataclasses import dataclass, replace
from functools import lru_cache

from django.utils import timezone

from reviewqueue import questions
from reviewqueue.actions.settings import ActionSetting, parse_settings
from reviewqueue.core.locks import lock_thread
from reviewqueue.core.masks import masks_of
from reviewqueue.core.transactions import write_transaction
from reviewqueue.display import render_markdown, render_text
from reviewqueue.items import badges, decided_text, outdated, queries, recheck, search
from reviewqueue.items.action_views import draw_views
from reviewqueue.items.headlines import below_title, headline_of, summary_of
from reviewqueue.lib import jsontext, large_json
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.masking.detection import Masking
from reviewqueue.masking.masks import NOTHING, Masks
from reviewqueue.models import Item, ItemContent
from reviewqueue.questions.form import see
from reviewqueue.questions.model import Question, RawQuestion, Reading
from reviewqueue.questions.rules import Rule, parse_rule
from reviewqueue.questions.rules.dialect import takes
from reviewqueue.questions.stored import question_from_json, question_to_json

_FROM_SOURCE = ("metadata", "dropped_metadata", "warnings", "open_tool_calls")
_DRAWN = ("rendered", "views")

_parsed = lru_cache(maxsize=512)(lambda definition: parse_rule(json.loads(definition)))


@dataclass(frozen=True)
class RenderedItem:
    """A question as it is stored. Making one can take seconds, so do it before taking a lock."""

    item_fields: dict[str, str | bool]
    content_fields: dict[str, str]
    entry: search.Entry
    form: str  # The version that it would have with no masking.

    @classmethod
    def of(
        cls,
        asked: RawQuestion,
        real: Question,
        form: str,
        thread_key: str,
        parser: "QuestionParser",
    ) -> "RenderedItem":
        """Masks everything but the payload and its schema, so that pages need not."""
        payload, masking = jsontext.dump(asked.payload), parser.masking
        masks = Masks(masking, payload=payload)
        masks.hide([asked.payload, asked.response_schema])
        question = masks.hide_question(real)
        headline = headline_of(question, parser.action_settings, masks)
        return cls(
            {
                "dialect": question.dialect,
                "recognised": question.recognised,
                "version": _version(form, masking.key),
                "masked_with": masking.key,
                "title": jsontext.storable(question.title, 300),
                "asked_headline": headline,
                "summary": summary_of(question),
            },
            {
                "kind": asked.kind,
                "node": asked.node,
                "payload": payload,
                "response_schema": jsontext.dump(asked.response_schema),
                "question": jsontext.dump(question_to_json(question)),
                "rendered": jsontext.dump(descriptions(question)),
                "masks": masks.dump(),
                "views": draw_views(question, parser.action_settings),
            },
            search.Entry.of(question, masks.cover(thread_key), headline),
            form,
        )

    def is_as_stored(self, item: Item) -> bool:
        """One version can be drawn differently: in another inbox, or by a new release."""
        lines = (self.item_fields["version"], self.item_fields["asked_headline"])
        drawn = (getattr(item.content, name) == self.content_fields[name] for name in _DRAWN)
        return lines == (item.version, item.asked_headline) and all(drawn)

    def save(self, item: Item, metadata: JsonObject | None = None, **from_source: str) -> None:
        """The arguments are for a new item. One that is stored keeps what its source said."""
        is_new = item.pk is None
        is_remasked = not is_new and item.masked_with != self.item_fields["masked_with"]
        old_masks = masks_of(item) if is_remasked else None
        if not is_new and item.version == _version(self.form, item.masked_with):
            # Only the masks differ. Approvals hold real values, so they still count.
            item.decisions.filter(version=item.version).update(version=self.item_fields["version"])
        for name, value in self.item_fields.items():
            setattr(item, name, value)
        item.changed_at = timezone.now()
        kept = from_source | {"metadata": jsontext.dump(metadata or {})}
        if not is_new:
            kept = {name: getattr(item.content, name) for name in _FROM_SOURCE}
        item.save()
        item.content = ItemContent(item=item, **kept, **self.content_fields)
        item.content.save(force_insert=is_new)
        self.entry.save(item, is_new=is_new)
        if not is_new:
            decided_text.refresh(item)
        if old_masks is not None:
            decided_text.remask_choices(item, old_masks)
            badges.store(item)


@dataclass(frozen=True)
class QuestionParser:
    rules: tuple[Rule, ...]
    send_strings: bool
    masking: Masking = NOTHING
    action_settings: tuple[ActionSetting, ...] = ()

    @classmethod
    def of(cls, inbox_id: int) -> "QuestionParser":
        found = queries.settings_and_rules(inbox_id)
        return cls.from_stored(*found[0][:3], *(text for *_, text in found if text))

    @classmethod
    def from_stored(
        cls, send_strings: bool, masking: str, views: str, *rules: str
    ) -> "QuestionParser":
        parsed = tuple(map(_parsed, rules))
        return cls(parsed, send_strings, Masking.parse(masking), parse_settings(views))

    def read(self, asked: RawQuestion) -> Reading:
        """With the real values."""
        reading = self._unmasked(asked)
        return replace(reading, version=_version(reading.version, self.masking.key))

    def prepare(self, asked: RawQuestion, thread_key: str) -> RenderedItem:
        reading = self._unmasked(asked)
        return RenderedItem.of(asked, reading.question, reading.version, thread_key, self)

    def prepare_as_answered(self, item: Item, real: Question) -> RenderedItem:
        """The question is not read afresh: the rules may have changed since it was answered."""
        asked = item.content.asked()
        form = self._unmasked(asked).version
        if _version(form, item.masked_with) != item.version:
            form = item.version
        return RenderedItem.of(asked, real, form, item.thread.key, self)

    def rule_for(self, asked: RawQuestion) -> str:
        """The name of the first rule that matches, even one that then fails on this payload."""
        seen = see(asked)
        return next((rule.name for rule in self.rules if takes(rule, seen)), "")

    def _unmasked(self, asked: RawQuestion) -> Reading:
        return questions.read(asked, self.rules, send_strings=self.send_strings)


def shown_question(item: Item) -> Question:
    return question_from_json(large_json.load(item.content.question))


def descriptions(question: Question) -> list[str]:
    """As HTML: the question's own, then each part's."""
    texts = [(below_title(question), True)]
    texts += [(part.description, part.markdown) for part in question.parts]
    return [
        (render_markdown(text) if markdown else render_text(text)) if text else ""
        for text, markdown in texts
    ]


def loaded(item_id: int) -> Item:
    """With its inbox, thread and content."""
    [item] = queries.whole_item(item_id)
    return item


def refresh_item(item_id: int, thread_id: int) -> None:
    """Bring an open item's form up to date with its inbox's rules and settings."""
    item = loaded(item_id)
    while item.status == Item.Status.OPEN:
        parser = QuestionParser.of(item.inbox_id)
        rendered = parser.prepare(item.content.asked(), item.thread.key)
        if rendered.is_as_stored(item):
            return
        with write_transaction():
            lock_thread(thread_id)
            item = loaded(item_id)
            if item.status == Item.Status.OPEN and QuestionParser.of(item.inbox_id) == parser:
                outdated.keep_approvals(item, parser.read)
                rendered.save(item)
                return recheck.schedule(item)


def refresh_form(item: Item) -> None:
    """After a change of rules. Most forms do not change, so it checks before it draws one."""
    if QuestionParser.of(item.inbox_id).read(item.content.asked()).version != item.version:
        refresh_item(item.pk, item.thread_id)


def _version(form: str, masking_key: str) -> str:
    """The key is secret, so a version cannot be used to test guesses at a masked value."""
    return jsontext.digest([form, masking_key])[:16] if masking_key else form
