"""A query, with the kind of each statement."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from sqlparse import lexer, tokens

from reviewqueue.actions.code import by_line, code_block, coloured, draw_lines
from reviewqueue.actions.folds import Folds
from reviewqueue.actions.model import Call, Drawing, Headline, Role, View
from reviewqueue.actions.statements import gap_notes, on_one_line
from reviewqueue.actions.word_order import orderly_start
from reviewqueue.display import render_line

MAX_READ = 20_000
LONGEST_HEADLINE, MOST_KINDS = 70, 3
# A page works out its headlines afresh, so they read less than a view does.
MAX_READ_FOR_HEADLINE = 2_000

_ANOTHER = r"[^\n;]{0,500}+;[ \t]*+\S"  # A further statement on the same line.
# Where what is shown as a text or a comment may be run.
_DOUBTS = {
    r"\\'": "It holds \\', which ends a text in some databases and not in others.",
    r"/\*M?!": "It holds a comment that starts with /*! or /*M!, which MySQL or MariaDB runs.",
    # Not possessive: Python 3.11.2, which Debian 12 has, matches such a group wrongly.
    r"/\*(?:(?!\*/|/\*).)*/\*": "It holds /* after /*. Databases differ on where a comment ends.",
    rf"(?<!-)--[^\s;]{_ANOTHER}": "It holds -- with no space, which is no comment in MySQL.",
    rf"# {_ANOTHER}": "It holds #, which starts a comment in MySQL and not in other databases.",
}

_VERBS = {"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "DROP", "TRUNCATE", "ALTER", "CREATE"}
# As in ON DELETE CASCADE, a locking read, and GRANT SELECT, DELETE.
_NOT_BEFORE_A_VERB = {
    "ON",
    "FOR",
    "DO",
    "KEY",
    "BEFORE",
    "AFTER",
    "OF",
    "OR",
    "GRANT",
    "REVOKE",
    ",",
}


def headline(call: Call) -> Headline:
    query = call.text("query")
    has_comment = "--" in query or "#" in query  # Only a line break says where such a one ends.
    line = " ".join((on_one_line(query) if has_comment else query).split(maxsplit=LONGEST_HEADLINE))
    if len(whole := f"SQL: {line}") <= LONGEST_HEADLINE and orderly_start(line) == line:
        return Headline(whole, ("query",) if line == query and not has_comment else ())
    text = orderly_start(f"SQL{_kinds_named(query)}: {line}")
    if len(text) > LONGEST_HEADLINE:
        # Between words, since the start of a name or a number is another one.
        text = text[:LONGEST_HEADLINE].rpartition(" ")[0] + " …"
    return Headline(text)


def _kinds_named(query: str) -> str:
    """For a query that is cut short, whose first word may not say all that it does."""
    kinds = read(query).kinds if len(query) <= MAX_READ_FOR_HEADLINE else []
    kinds = list(dict.fromkeys(kinds))
    if not kinds or _doubts(query) or kinds == query.upper().split(maxsplit=1)[:1]:
        return ""
    named = [kind for kind in kinds if kind in _VERBS][:MOST_KINDS]
    more = [f"{len(kinds) - len(named)} more"] if len(kinds) > len(named) else []
    return f" ({', '.join(named + more)})" if named else ""


def _doubts(query: str) -> list[str]:
    start = query[:MAX_READ]
    return [note for pattern, note in _DOUBTS.items() if re.search(pattern, start, re.DOTALL)]


@dataclass
class Statements:
    kinds: list[str] = field(default_factory=list)
    without_where: list[str] = field(default_factory=list)


def _words(query: str) -> list[str]:
    """In capitals, less comments. Text and quoted names keep their quotes."""
    return [
        " ".join(text.upper().split())
        for kind, text in lexer.tokenize(query)
        if kind not in tokens.Comment and not text.isspace()
    ]


def read(query: str) -> Statements:
    """From tokens alone: sqlparse's tree is slow to build, and misses a DELETE inside WITH."""
    found = Statements()
    waiting = [""]  # For each open bracket, the UPDATE or DELETE that has had no WHERE yet.

    def end(depth: int) -> None:
        found.without_where += filter(None, waiting[depth:])
        waiting[depth:] = [""]

    previous, is_named = ";", False
    for word, following in pairwise([*_words(query), ""]):
        in_merge = previous == "THEN" and "MERGE" in found.kinds
        if previous == ".":  # A column, whatever it is called.
            previous = ""
            continue
        is_clause = in_merge or previous in _NOT_BEFORE_A_VERB
        is_verb = word in _VERBS and (not is_clause or (word, following) == ("DELETE", "FROM"))
        if word == ";":
            end(0)
            is_named = False
        elif word == "(":
            waiting.append("")
        elif word == ")" and len(waiting) > 1:
            end(-1)
            waiting.pop()
        elif word == "WHERE":
            waiting[-1] = ""
        elif is_verb:
            end(-1)
            waiting[-1] = word if word in ("UPDATE", "DELETE") else ""
            if word != "SELECT" or not (is_named or len(waiting) > 1):
                found.kinds.append(word)
                is_named |= len(waiting) == 1
        elif previous == ";" and word != "WITH" and word[0].isalpha():
            found.kinds.append(word)
            is_named = True
        previous = word
    end(0)
    return found


def draw(call: Call, folds: Folds) -> Drawing:
    query = call.text("query")
    found = read(query) if len(query) <= MAX_READ else Statements()
    notes = [f"{verb} has no WHERE clause." for verb in dict.fromkeys(found.without_where)]
    if len(query) > MAX_READ:
        notes.append("This is too long for the inbox to find its statements, or a missing WHERE.")
    notes += _doubts(query) + gap_notes(query)
    head = "SQL"
    for kind, times in Counter(found.kinds).items():
        count = f" \N{MULTIPLICATION SIGN}{times:,}" if times > 1 else ""
        head += f' <span class="action-verb">{render_line(kind)}{count}</span>'
    lines = by_line(coloured(query, "sql"))
    return Drawing(head, code_block(draw_lines(lines, is_code=True)), notes)


VIEW = View(
    id="sql",
    label="SQL",
    names=("sql_db_query", "execute_sql", "run_sql", "read_query", "write_query"),
    roles=(Role("query", "Query", ("query", "sql")),),
    headline=headline,
    draw=draw,
)
