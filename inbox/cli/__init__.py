"""The review-inbox command. Parsing comes first, so that --help needs no data folder."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from django.core.exceptions import ImproperlyConfigured

from inbox.cli.arguments import parser
from reviewqueue.lib.errors import Refused


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal is UTF-8.
    arguments = sys.argv[1:] if argv is None else argv
    # Python keeps bytes that it cannot decode as these, and they would reach a graph as such.
    if any("\udc80" <= character <= "\udcff" for each in arguments for character in each):
        return _fail("An argument is not UTF-8 text. Set the terminal to UTF-8.")
    options = parser().parse_args(arguments)
    from django.db import DatabaseError, InterfaceError

    from inbox.cli import startup

    try:
        if options.prepare:
            startup.prepare()
        module, name = options.run.split(":")
        return int(getattr(import_module(module), name)(options) or 0)
    except (Refused, ImproperlyConfigured) as error:
        return _fail(str(error))
    except (DatabaseError, InterfaceError) as error:
        return _fail(
            f"The database cannot be used: {str(error).strip()}\n"
            "Check REVIEW_INBOX_DATABASE_URL, or for SQLite the data folder."
        )
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _fail(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.")


def _fail(message: str) -> int:
    from reviewqueue.display import visible

    print("review-inbox:", *map(visible, message.splitlines()), file=sys.stderr)
    return 1
