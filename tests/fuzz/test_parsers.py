"""The parsers that need no database read damaged input, or refuse it in words."""

import json

from reviewqueue import display
from reviewqueue.inboxes import agent_inbox
from reviewqueue.items.content import QuestionParser
from reviewqueue.lib.errors import Invalid
from reviewqueue.sources.ag_ui.events import BadEvent, events_in
from reviewqueue.sources.ag_ui.run_parser import RunParser
from reviewqueue.sources.langgraph.run_events import Cursor, Progress, heard
from tests.display.test_properties import HOSTILE, SYNTAX, inert
from tests.fuzz import samples
from tests.fuzz.damage import TEXTS, damaged, garbled
from tests.inboxes import saved


def test_markdown_is_rendered_inert_however_its_marks_are_mixed_or_repeated(fuzz):
    random = fuzz.random
    for number in fuzz.rounds(100):
        marks = random.choices(SYNTAX * 3 + HOSTILE + ["a", "1", "www."] * 9, k=40)
        # A few marks repeated many times are what makes a parser quadratic.
        unit, times = ("".join(marks[:3]), 3000) if number % 50 == 49 else ("".join(marks), 1)
        with fuzz.trying((unit, times)):
            inert(display.render_markdown(unit * times))


def test_what_agent_inbox_saved_is_read_or_refused(fuzz):
    random = fuzz.random
    for _ in fuzz.rounds(200):
        entries = json.dumps(damaged(random, [saved.LOCAL, saved.HOSTED]))
        text = json.dumps(saved.storage() | {agent_inbox.INBOXES_KEY: entries})
        text = random.choice([text, entries, json.dumps(text), f"'{text}'", f"```\n{text}```"])
        data = text.encode(random.choice(["utf-8", "utf-8-sig", "utf-16"]))
        data = random.choice([data, garbled(random, data)])
        with fuzz.trying(data, Invalid):
            assert agent_inbox.read(data).inboxes


def test_langgraphs_event_stream_gives_what_a_page_can_show(fuzz):
    random = fuzz.random
    message = {"type": "AIMessageChunk", "id": "m", "content": [{"type": "text", "text": "Hi"}]}
    for _ in fuzz.rounds(200):
        events = [("custom", {"step": 1}), ("messages|child", [message, {}])] * 2
        body = "".join(
            f"event: {mode}\r\ndata: {json.dumps(damaged(random, data))}\r\nid: {at}-0\r\n\r\n"
            for at, (mode, data) in enumerate(events)
        ).encode()
        body = random.choice([body, garbled(random, body), body.replace(b": 1", b": NaN")])
        cursor = random.choice(["", "1-0_1", "-1_999999999", random.choice(TEXTS)])
        with fuzz.trying((body, cursor)):
            look = heard(body, Cursor.parse(cursor), ended=False)
            assert Cursor.parse(str(look.cursor)) == look.cursor
            for event in look.events:
                inert(display.render_value(event.value if type(event) is Progress else event.text))


def test_an_ag_ui_stream_ends_the_same_wherever_it_is_cut(fuzz):
    random = fuzz.random
    for _ in fuzz.rounds(200):
        events = [
            damaged(random, each) if random.random() < 0.5 else each
            for each in random.choice(samples.AG_UI_RUNS)
        ]
        end = random.choice(["\n\n", "\r\n\r\n", "\r\r"])
        body = "".join(f"data: {json.dumps(each)}{end}" for each in events).encode()
        body = random.choice([body, body, garbled(random, body)])
        size = random.randint(1, 80)
        with fuzz.trying((body, size), BadEvent):
            ending = RunParser({}).until_the_end(events_in([body]))
            pieces = [body[at : at + size] for at in range(0, len(body), size)]
            assert RunParser({}).until_the_end(events_in(pieces)) == ending
            for posed in ending.pause.posed("run", {}) if ending and ending.pause else ():
                QuestionParser((), False).prepare(posed.asked, "thread")
