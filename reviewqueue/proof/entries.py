"""An event as a checker meets it. docs/reference/history.md gives its fixed format."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass

from reviewqueue.lib.errors import Invalid, Refused


class Fault(Refused):
    """The first thing found wrong with the record."""


def link(previous_hash: str, body: str) -> str:
    return _sha256(previous_hash, body)


def content_digest(salt: str, text: str) -> str:
    return _sha256(salt, text)


def _sha256(first_line: str, text: str) -> str:
    digest = hashlib.sha256(f"{first_line}\n".encode("utf-8", "surrogatepass"))
    digest.update(text.encode("utf-8", "surrogatepass"))
    return digest.hexdigest()


@dataclass(frozen=True, slots=True)
class Words:
    """An event's contents."""

    text: str = ""
    salt: str = ""
    masked: bool = False  # Then there is no salt, with which a masked value could be guessed.

    @property
    def erased(self) -> bool:
        return not (self.text or self.salt or self.masked)


@dataclass(frozen=True, slots=True)
class Entry:
    sequence: int
    body: str
    previous: str
    hash: str
    words: Words | None
    copies: Mapping[str, object]  # Keys of the body that are also kept outside it, unhashed.


@dataclass(frozen=True)
class Checkpoint:
    sequence: int
    hash: str

    def __str__(self) -> str:
        return f"{self.sequence}:{self.hash}"

    @classmethod
    def parse(cls, text: str) -> "Checkpoint":
        found = re.fullmatch(r"([1-9][0-9]{0,18}):([0-9a-f]{64})", text.strip().lower())
        if found is None:
            raise Invalid(
                "That is not a checkpoint. Give what `audit checkpoint` printed: a number, "
                "a colon and 64 hex digits."
            )
        return cls(int(found[1]), found[2])
