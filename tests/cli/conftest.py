import io
import json
import sys

import pytest

from inbox.cli import main, startup


class Terminal:
    """Runs commands in this process, on the test's database."""

    def __init__(self, capsys, monkeypatch):
        self.capsys, self.monkeypatch = capsys, monkeypatch

    def attempt(self, *arguments, stdin=b""):
        self.monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main(list(map(str, arguments)))
        self.out, self.err = self.capsys.readouterr()
        return status

    def run(self, *arguments, **options):
        assert self.attempt(*arguments, **options) == 0, self.err
        return self.out

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def refusal(self, *arguments, **options):
        assert (self.attempt(*arguments, **options), self.out) == (1, "")
        return self.err


@pytest.fixture
def cli(db, capsys, monkeypatch):
    monkeypatch.setattr(startup, "prepare", lambda: None)
    return Terminal(capsys, monkeypatch)
