"""Rendered HTML read back, the way these tests look at it."""

from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
VOID = {"br", "hr", "img", "input", "wbr"}


class Fragment(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self._tree, self._open = TreeBuilder(), []
        self.feed(f"<main>{source}</main>")
        self.close()
        self.root = self._tree.close()
        self.text = "".join(self.root.itertext())

    def all(self, path):
        return self.root.findall(f".//{path}")

    def texts(self, path):
        return ["".join(each.itertext()) for each in self.all(path)]

    def handle_starttag(self, tag, attrs):
        self._tree.start(tag, dict(attrs))
        if tag in VOID:
            self._tree.end(tag)
        else:
            self._open.append(tag)

    def handle_endtag(self, tag):
        assert self._open.pop() == tag
        self._tree.end(tag)

    def handle_data(self, data):
        self._tree.data(data)

    def handle_comment(self, data):
        raise AssertionError(f"A comment hides {data!r}.")
