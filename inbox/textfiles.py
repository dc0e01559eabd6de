"""Text that a person saved or piped in, however their editor or shell encoded it."""

import codecs
import sys
from pathlib import Path

from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import MAX_BYTES


def read_file(path: str) -> str:
    try:
        with Path(path).expanduser().open("rb") as file:
            return _decode(file.read(MAX_BYTES + 1), path)
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None


def read_stdin() -> str:
    return _decode(sys.stdin.buffer.read(MAX_BYTES + 1), "Standard input")


def _decode(data: bytes, origin: str) -> str:
    if len(data) > MAX_BYTES:
        raise Invalid(f"{origin} is larger than 8 MB.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    unreadable = Invalid(f"{origin} is not UTF-8 text. Save it as UTF-8.")
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise unreadable from None
    if "\0" in text:  # UTF-16 without its mark is also valid UTF-8.
        raise unreadable
    return text
