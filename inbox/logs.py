"""Log lines that are safe to ship elsewhere."""

import logging
import re
import threading
import traceback
from typing import Any

_SECRET_PATH = re.compile(r"/(welcome|hooks)/\S+")


class WithoutContents(logging.Formatter):
    """Keeps where an exception came from and drops its message, which can quote a payload."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # Another handler may have cached the full text.
        return super().format(record)

    def formatMessage(self, record: logging.LogRecord) -> str:
        return _SECRET_PATH.sub(r"/\1/…", super().formatMessage(record))

    def formatException(self, ei: Any) -> str:
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + getattr(kind, "__qualname__", "")


def catch_thread_errors() -> None:
    """Python would print a dying thread's exception itself, message and all."""

    def log(died: threading.ExceptHookArgs) -> None:
        logging.getLogger(__name__).error("A thread failed.", exc_info=died.exc_value)

    threading.excepthook = log
