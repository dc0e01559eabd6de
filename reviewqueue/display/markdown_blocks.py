"""Where Markdown's blocks start and end, by GitHub's rules.

Python-Markdown wants blank lines between blocks, four-space nesting and closed fences. Models
write none of these, so blocks are found here and the library reads what is inside them.
"""

import re
from xml.etree.ElementTree import Element, SubElement

from markdown.extensions.tables import TableProcessor
from markdown.util import AtomicString

from reviewqueue.display.markdown_budget import STEPS_PER_ELEMENT, Budget, TooIntricate

MAX_NESTING = 8

_FENCE = re.compile(r"( {0,3})(`{3,}+(?!.*`)|~{3,}+)(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|$)(.*)")
_RULE = re.compile(r" {0,3}([-*_])(?: *+\1){2,}+ *$")
_UNDERLINE = re.compile(r" {0,3}(?:=++|-{2,}+) *$")
_QUOTE = re.compile(r" {0,3}> ?")
_ITEM = re.compile(r" {0,3}([-*+]|[0-9]{1,9}[.)])(?: {1,4}(?=\S)|[ \t]|$)")
_TASK = re.compile(r"\[([ xX])\] +")
_DELIMITER_ROW = re.compile(r"(?=.*\|)[ |:]*+-[ |:-]*+$")


def add_blocks(
    parent: Element, lines: list[str], tables: TableProcessor, budget: Budget, level: int = 0
) -> None:
    if level > MAX_NESTING:
        raise TooIntricate
    budget.spend(20 * len(lines))
    _Reader(parent, [_expand_indent(line) for line in lines], tables, budget, level).read()


class _Reader:
    def __init__(
        self, parent: Element, lines: list[str], tables: TableProcessor, budget: Budget, level: int
    ) -> None:
        self.parent, self.lines, self.level = parent, lines, level
        self.tables, self.budget = tables, budget
        self.at = 0

    def read(self) -> None:
        while self.at < len(self.lines):
            line = self.lines[self.at]
            self.at += 1
            if not line.strip():
                continue
            self.budget.spend(STEPS_PER_ELEMENT)
            if _indent(line) >= 4:
                self._indented_code(line)
            elif found := _FENCE.match(line):
                self._fenced_code(len(found[1]), found[2], found[3].strip())
            elif found := _HEADING.match(line):
                title = re.sub(r" #++$", "", found[2].rstrip())
                SubElement(self.parent, f"h{len(found[1])}").text = title
            elif _RULE.match(line):
                SubElement(self.parent, "hr")
            elif found := _QUOTE.match(line):
                self._quote(line[found.end() :])
            elif found := _ITEM.match(line):
                self._item(found[1], line[found.end() :], max(found.end(), found.end(1) + 1))
            elif self._starts_table(self.at - 1):
                self._table(line)
            else:
                self._paragraph(line)

    def _next(self) -> str | None:
        return self.lines[self.at] if self.at < len(self.lines) else None

    def _indented_code(self, first: str) -> None:
        code = [first[4:]]
        while (line := self._next()) is not None and not line[:4].strip():
            code.append(line[4:])
            self.at += 1
        SubElement(self.parent, "pre").text = AtomicString("\n".join(code).rstrip("\n"))

    def _fenced_code(self, indent: int, fence: str, label: str) -> None:
        code = []
        while (line := self._next()) is not None:
            self.at += 1
            if _indent(line) < 4 and fence in line and not line.strip().strip(fence[0]):
                break
            code.append(line[min(indent, _indent(line)) :])
        SubElement(self.parent, "pre", title=label).text = AtomicString("\n".join(code))

    def _quote(self, first: str) -> None:
        inside = [first]
        while (line := self._next()) is not None:
            if found := _QUOTE.match(line):
                line = line[found.end() :]
            elif not self._runs_on(inside[-1], line):
                break
            inside.append(line)
            self.at += 1
        self._nest(SubElement(self.parent, "blockquote"), inside)

    def _item(self, marker: str, first: str, width: int) -> None:
        tag = "ol" if marker[0].isdigit() else "ul"
        if not len(self.parent) or self.parent[-1].tag != tag:
            SubElement(self.parent, tag)
        # The number is kept as written: renumbering would turn "1. 500." into "1. 2.".
        item = SubElement(self.parent[-1], "li", marker=marker if tag == "ol" else "")
        if task := _TASK.match(first):
            item.set("task", task[1])
            first = first[task.end() :]
        inside = [first]
        # Models nest by two spaces even under "1. ", where GitHub asks for three.
        least = min(width, _indent(self.lines[self.at - 1]) + 2)
        while (line := self._next()) is not None:
            if _indent(line) >= least and _ITEM.match(line.lstrip(" ")):
                width = min(width, _indent(line))
            if not line[:width].strip():
                line = line[width:]
            elif not self._runs_on(inside[-1], line):
                break
            inside.append(line)
            self.at += 1
        self._nest(item, inside)

    def _nest(self, container: Element, lines: list[str]) -> None:
        add_blocks(container, lines, self.tables, self.budget, self.level + 1)

    def _runs_on(self, previous: str, line: str) -> bool:
        """Whether a line with no indent or `>` still belongs to the paragraph above it."""
        if not previous.strip() or _FENCE.match(previous) or _HEADING.match(previous):
            return False
        return not _interrupts(line) and not _ITEM.match(line) and not self._starts_table(self.at)

    def _starts_table(self, at: int) -> bool:
        head = self.lines[at : at + 2]
        if len(head) < 2 or not _DELIMITER_ROW.match(head[1]):
            return False
        self.budget.spend_on_inline(head[0])
        return bool(self.tables.test(self.parent, "\n".join(head)))

    def _table(self, header: str) -> None:
        rows = [header, self.lines[self.at]]
        self.at += 1
        while (line := self._next()) is not None and "|" in line and not _interrupts(line):
            # Splitting a row compares every backtick with every other, and with every bar.
            self.budget.spend(line.count("`") * len(line))
            rows.append(line)
            self.at += 1
        self.tables.run(self.parent, ["\n".join(rows)])

    def _paragraph(self, first: str) -> None:
        text, tag = [first.strip()], "p"
        while (line := self._next()) is not None:
            if _UNDERLINE.match(line):
                tag = "h1" if "=" in line else "h2"
                self.at += 1
                break
            if _interrupts(line) or self._starts_table(self.at):
                break
            text.append(line.strip())
            self.at += 1
        SubElement(self.parent, tag).text = "\n".join(text)


def _interrupts(line: str) -> bool:
    if item := _ITEM.match(line):
        # "1984. It was" in the middle of a paragraph is a sentence.
        return len(item[1]) <= 3
    return not line.strip() or any(start.match(line) for start in (_FENCE, _HEADING, _RULE, _QUOTE))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _expand_indent(line: str) -> str:
    text = line.lstrip(" \t")
    return line[: len(line) - len(text)].expandtabs(4) + text
