import pytest

from reviewqueue import questions
from reviewqueue.actions.headlines import beyond, item_headline, part_headlines
from reviewqueue.actions.settings import ActionSetting
from reviewqueue.questions.model import RawQuestion
from tests.headlines.calls import calls

LETTER = {"to": "depot@example.com", "subject": "Late pallets", "content": "Where are they?"}


def read(payload):
    return questions.read(RawQuestion(payload), ()).question


def of(name, args, *settings):
    question = read(calls((name, args)))
    found = next(part_headlines(question, settings))
    return found.text, found.holds_all


@pytest.mark.parametrize(
    ("name", "args", "text", "holds_all"),
    [
        ("write_email", LETTER, "Email to depot@example.com: Late pallets", False),
        ("execute", {"command": "shred ledger.db"}, "Run: shred ledger.db", True),
        ("restart", {}, "restart", True),
        ("delete_file", {"path": "/srv/ledger.db"}, "delete_file: /srv/ledger.db", True),
        ("refund_order", {"order_id": "A-7", "amount": 12}, "refund_order: amount 12 · A-7", True),
        ("pay", {"to": "Acme", "currency": "EUR", "amount": 9.5}, "pay: 9.5 EUR · to Acme", True),
        ("pay", {"amount_cents": 950}, "pay: amount cents 950", True),
        (
            "book",
            {"dry": True, "memo": "x", "seat": "4A", "customer": {"name": "Acme"}, "total": 3},
            "book: total 3 · customer Acme · memo x",
            False,
        ),
        ("drop", {"tables": ["a", "b", "c"]}, "drop: tables a and 2 more", False),
        ("log_in", {"user": "ops", "api_key": "sk-1"}, "log_in: user ops", False),
        ("say", {"words": "one\ntwo"}, "say: words one two", False),
        ("say", {"words": "a · to b"}, "say: words a · to b", False),
        ("say", {"words": "a\u202eb"}, "say: words a\ufffdb", False),
        ("say", {"words": "x" * 61}, f"say: words {'x' * 59}…", False),
    ],
)
def test_an_action_is_told_by_its_view_or_its_most_telling_arguments(name, args, text, holds_all):
    assert of(name, args) == (text, holds_all)


def test_a_batch_names_each_of_its_actions():
    batch = read(calls(("execute", {"command": "ls"}), ("delete_file", {"path": "a.txt"})))

    assert item_headline(batch, ()) == "2 actions: Run: ls; delete_file: a.txt"


def test_a_question_in_the_agents_own_words_is_its_own_headline():
    assert item_headline(read({"question": "Ship it?", "action": "ship", "n": 4}), ()) == "Ship it?"


@pytest.mark.parametrize("name", ["execute", "other"])
def test_a_headline_is_never_cut_inside_a_mask(name):
    for length in range(40, 125):
        text, _ = of(name, {"command": f"{'x' * length} ⟦email·1⟧ and more words after it"})
        assert text.count("⟦") == text.count("⟧"), text


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"sum": 5, "who": {"name": "{sum}"}}, ("Wire 5 to {sum}", False)),
        ({"sum": 5, "who.name": "Acme"}, ("Wire 5 to Acme", True)),
        ({"sum": 5}, ("wire: sum 5", True)),
    ],
    ids=["a value is not a template", "a key with a dot", "a call that lacks a name"],
)
def test_an_admins_headline_is_filled_in_where_it_fits(args, expected):
    assert of("wire", args, ActionSetting("wire", "", {}, "Wire {sum} to {who.name}")) == expected


def test_a_summary_leaves_out_only_whole_values_that_the_headline_has():
    assert beyond("Urgent · 15 · 5 · Acme Ltd", "pay: amount 15 · to Acme Ltd") == "Urgent · 5"
