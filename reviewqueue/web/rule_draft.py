"""An item to make a rule from. The rule is written and previewed on what its admin may see."""

import json
import re
from dataclasses import replace

from reviewqueue.core.access import Actor
from reviewqueue.core.masks import masks_of
from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json
from reviewqueue.masking.masks import Masks
from reviewqueue.models import Item
from reviewqueue.privacy import revealing
from reviewqueue.questions.form import see
from reviewqueue.questions.model import Answer, InvalidAnswer, Missing, RawQuestion
from reviewqueue.questions.rules import InvalidRule, Preset, parse_rule, try_rule
from reviewqueue.questions.rules.preset import Setting

_MASKS = re.compile('⟦[^⟧"]*⟧')


class RuleDraft:
    def __init__(self, actor: Actor, item: Item) -> None:
        self._real = item.content.asked()
        self._masks_of_item = masks_of(item)
        self.masks = Masks() if revealing.is_revealed(actor, item) else self._masks_of_item
        # JSON inside a string is decoded first, since a mask in place of a number would break it.
        payload = see(self._real).payload if self.masks else self._real.payload
        payload, schema = self.masks.hide([payload, self._real.response_schema])
        self.asked = replace(self._real, payload=payload, response_schema=schema)

    def settings(self, preset: Preset) -> list[Setting]:
        """The rule's name and its telling words are taken from around the masks."""
        settings = list(preset.settings(self.asked))
        if not self.masks or not preset.fits(bare := self._without_masks()):
            return settings
        words = {s.name: s.default for s in preset.settings(bare) if s.name in ("name", "contains")}
        return [replace(each, default=words.get(each.name, each.default)) for each in settings]

    def real_rule(self, definition: Json) -> Json:
        """Raises unless it works on the real payload."""
        try:
            [answer] = self._masks_of_item.restore([Answer("", value=definition)])
        except InvalidAnswer as invalid:
            raise Invalid(str(invalid)) from None
        assert answer.value is not Missing.VALUE
        try:
            try_rule(parse_rule(answer.value), self._real)
        except InvalidRule:
            if not self.masks:
                raise
            # Its own message could quote a real value.
            raise Invalid(
                "This rule works on the masks, but not on the values behind them. Reveal the "
                "item, then open this page again."
            ) from None
        return answer.value

    def _without_masks(self) -> RawQuestion:
        text = json.dumps(self.asked.payload, ensure_ascii=False)
        return replace(self.asked, payload=json.loads(_MASKS.sub("…", text)))
