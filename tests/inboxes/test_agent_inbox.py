import json

import pytest

from reviewqueue.inboxes import agent_inbox
from reviewqueue.inboxes.agent_inbox import SavedInbox
from reviewqueue.lib.errors import Invalid
from tests.inboxes.saved import HOSTED, KEY, LOCAL, dump, storage, value

EXPECTED = (
    SavedInbox(LOCAL["id"], "email_assistant", "http://localhost:2024/", "email_assistant"),
    SavedInbox("6d1e:refund", HOSTED["name"], "https://refunds.invalid", "refund"),
)


def as_chrome_prints(text):
    return "`" + text.replace("\\", "\\\\") + "`"


VALUES = {
    "bare": value(),
    "pretty": json.dumps([LOCAL, HOSTED], indent=2).replace("\n", "\r\n") + "\r\n",
    "a JSON string": json.dumps(value()),
    "a JSON string twice": json.dumps(json.dumps(value())),
    "single quotes": "'" + value().replace("\\", "\\\\").replace("'", "\\'") + "'",
    "backticks": as_chrome_prints(value()),
    "a Markdown fence": f"```json\n{value()}\n```\n",
    "quotes without escapes": f'"{value()}"',
    "a spreadsheet's cell": '"' + value().replace('"', '""') + '"',
}
DUMPS = {
    "bare": dump(),
    "a JSON string": json.dumps(dump()),
    "backticks": as_chrome_prints(dump()),
    "parsed": json.dumps(storage() | {"inbox:agent_inboxes": [LOCAL, HOSTED]}),
    "a quoted key": json.dumps(storage() | {"inbox:langchain_api_key": json.dumps(KEY)}),
    "entries": json.dumps(list(storage().items())),
    "the storage table": "".join(f"{key}\t{held}\r\n" for key, held in storage().items()),
}


@pytest.mark.parametrize("copied", VALUES.values(), ids=VALUES)
def test_the_value_is_read_however_it_was_quoted(copied):
    assert agent_inbox.read(copied) == agent_inbox.Saved(EXPECTED, "")


@pytest.mark.parametrize("copied", DUMPS.values(), ids=DUMPS)
def test_a_dump_gives_the_inboxes_and_the_key(copied):
    assert agent_inbox.read(copied) == agent_inbox.Saved(EXPECTED, KEY)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_is_read_in_any_unicode_encoding(encoding):
    for text in (value(), VALUES["backticks"], DUMPS["the storage table"]):
        assert agent_inbox.read(text.encode(encoding)).inboxes == EXPECTED


def test_one_entry_alone_is_read():
    assert agent_inbox.read(json.dumps(HOSTED)).inboxes == EXPECTED[1:]


@pytest.mark.parametrize(
    ("copied", "cause"),
    [
        ("", "no saved inboxes"),
        ("null", "no saved inboxes"),
        ("[]", "no saved inboxes"),
        (json.dumps({"inbox:langchain_api_key": KEY}), "no saved inboxes"),
        (dump()[:-20], "not valid JSON"),
        (KEY, "not valid JSON"),
        (json.dumps([LOCAL, KEY]), "Entry 2"),
        (value(LOCAL | {"graphId": [KEY]}), "graphId of entry 1"),
        (value().encode("cp1252"), "UTF-8"),
        (value(*[LOCAL] * 501), "more than 500"),
    ],
    ids=range(10),
)
def test_anything_else_is_refused_with_its_cause_and_never_quotes_the_key(copied, cause):
    with pytest.raises(Invalid, match=cause) as refusal:
        agent_inbox.read(copied)

    assert "s3cret" not in str(refusal.value)
