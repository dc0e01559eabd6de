"""Holds docs/reference/cli.md against the parser."""

import re
import shlex
from argparse import _SubParsersAction
from pathlib import Path

from inbox.cli.arguments import parser

DOCS = Path(__file__).resolve().parents[2] / "docs"


def commands(group, words=()):
    children = [each for each in group._actions if isinstance(each, _SubParsersAction)]
    if not children:
        flags = {each.option_strings[0] for each in group._actions if each.option_strings}
        return {" ".join(words): flags - {"-h"}}
    return {
        name: flags
        for word, child in children[0].choices.items()
        for name, flags in commands(child, (*words, word)).items()
    }


def test_the_docs_list_exactly_the_commands_and_their_flags():
    rows = re.findall(
        r"^\| `([a-z-]+(?: [a-z]+)?)([^`]*)` \|", (DOCS / "reference/cli.md").read_text(), re.M
    )
    documented = {}
    for name, rest in rows:
        documented.setdefault(name, set()).update(re.findall(r"--[a-z-]+", rest))
    assert documented == commands(parser())


def test_the_examples_parse():
    names = ("reference/cli", "how-to/backup", "how-to/operations")
    pages = "".join((DOCS / f"{name}.md").read_text() for name in names)
    examples = re.findall(r"(?:^|\| )review-inbox ([^<|\n]*)", pages, re.M)
    assert examples
    for example in examples:
        assert parser().parse_args(shlex.split(example, comments=True)).run
