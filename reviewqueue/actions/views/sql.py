"""A query, with the kind of each statement."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from sqlparse import lexer, tokens

from reviewqueue.actions.code import by_line, code_block, coloured, draw_lines
from reviewqueue.actions.folds import Folds
from reviewqueue.actions.model import Call, Drawing, Headline, Role, View
from reviewqueue.display import render_line

MAX_READ = 20_000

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
    if "--" in query or "#" in query:  # Only a line break says where such a comment ends.
        return Headline("SQL: " + query.strip("\n").replace("\n", " ↵ "))
    return Headline(f"SQL: {query}", ("query",))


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
    if "\\'" in query:
        notes.append("It holds \\', which ends a text in some databases and not in others.")
    if "/*!" in query:
        notes.append("It holds a comment that starts with /*!, whose contents MySQL runs.")
    head = "SQL"
    for kind, times in Counter(found.kinds).items():
        count = f" \N{MULTIPLICATION SIGN}{times:,}" if times > 1 else ""
        head += f' <span class="action-verb">{render_line(kind)}{count}</span>'
    lines = by_line(coloured(query, "sql"))
    return Drawing(head, code_block(draw_lines(lines)), notes)


VIEW = View(
    id="sql",
    label="SQL",
    names=("sql_db_query", "execute_sql", "run_sql", "read_query", "write_query"),
    roles=(Role("query", "Query", ("query", "sql")),),
    headline=headline,
    draw=draw,
)
