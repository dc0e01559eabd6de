"""What was typed for one choice of a part, kept in the page while another choice is shown."""

from collections.abc import Mapping

from pydantic import TypeAdapter, ValidationError

from reviewqueue.fields.entered import DAMAGED, entered
from reviewqueue.lib.errors import Invalid

ASIDE = "-aside"  # How the name of the hidden input ends.

Aside = dict[str, dict[str, str]]  # By a choice's position, its fields as they were posted.
_Aside = TypeAdapter(Aside)


def read_aside(text: str) -> Aside:
    try:
        return _Aside.validate_json(text or "{}")
    except ValidationError:
        raise Invalid(DAMAGED) from None


def write_aside(aside: Aside) -> str:
    return _Aside.dump_json(aside).decode()


def all_entered(posted: Mapping[str, str]) -> list[tuple[str, str]]:
    """With its label, everything that a post of an answer form had entered, set aside or not."""
    asides = (read_aside(text) for name, text in posted.items() if name.endswith(ASIDE))
    found: list[tuple[str, str]] = []
    for fields in (posted, *(each for aside in asides for each in aside.values())):
        found += entered(fields)
        # A reply's box is named `p0-text`. Longer names belong to the fields above.
        replies = (name for name in fields if name == "reason" or name.split("-")[1:] == ["text"])
        found += [("Your words", fields[name]) for name in replies if fields[name].strip()]
    return found
