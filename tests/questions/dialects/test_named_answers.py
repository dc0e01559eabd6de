# ruff: noqa: RUF001
import pytest

from tests.questions.answering import ask, send

BULLETS = "- **short**: one page\n- **long_form:** all of it"


@pytest.mark.parametrize(
    ("payload", "tones"),
    [
        ("Go on? [y/n]", {"y": "yes", "n": "no"}),
        ("Go on? [y/N]: ", {"y": "yes", "n": "no"}),
        ("Go on? (Y/N)", {"Y": "yes", "N": "no"}),
        ("Plan:\n1. Pay\nReply ('no' / 'yes') to go on", {"no": "no", "yes": "yes"}),
        (
            "Send it? (approve/reject/later)\n\nDear Sir",
            {"approve": "yes", "reject": "no", "later": "neutral"},
        ),
        ({"prompt": "Go on? (yes/no)", "options": ["yes", "no"]}, {"yes": "yes", "no": "no"}),
        (f"How would you like it?\n\n{BULLETS}", {"short": "neutral", "long_form": "neutral"}),
        (
            {"message": f"Layouts\n{BULLETS}\nPick one."},
            {"short": "neutral", "long_form": "neutral"},
        ),
        ("- **amount**: 5\n- **to**: Acme\nPay? (yes/no)", {"yes": "yes", "no": "no"}),
    ],
)
def test_each_named_answer_is_a_button_that_sends_that_very_word(payload, tones):
    reading = ask(payload)
    assert {choice.id: choice.tone for choice in reading.question.parts[0].choices} == tones
    assert [send(reading, {"choice": word}) for word in tones] == list(tones)


@pytest.mark.parametrize(
    ("payload", "tones"),
    [
        ("Bestellung freigeben? (ja/nein)", {"ja": "yes", "nein": "no"}),
        ("¿Aprobar el pedido? (sí/no)", {"sí": "yes", "no": "no"}),
        ("是否批准这笔退款？（是/否）", {"是": "yes", "否": "no"}),
        ("是否批准？（yes/no）", {"yes": "yes", "no": "no"}),
        ("¿Seguir? [s/n]", {"s": "neutral", "n": "neutral"}),
        ({"type": "ai", "content": "Go on? (yes/no)"}, {"yes": "yes", "no": "no"}),
        (
            f"Would you like me to explore a specific angle further?\n\n{BULLETS}",
            {"short": "neutral", "long_form": "neutral"},
        ),
    ],
)
def test_what_once_took_a_free_answer_has_buttons_and_still_takes_it(payload, tones):
    reading = ask(payload)
    choices = {choice.id: choice.tone for choice in reading.question.parts[0].choices}
    assert choices == tones | {"submit": "neutral"}
    assert [send(reading, {"choice": word}) for word in tones] == list(tones)
    assert send(reading, {"choice": "submit", "value": {"later": 1}}) == {"later": 1}


@pytest.mark.parametrize(
    "payload",
    [
        "限速是多少？（km/h）",
        "Which serial number (S/N) is it?",
        "Freigeben? (ja/nein) oder Änderungen nennen",
        "Would you like me to send this?\n- **amount**: 5\n- **to**: Acme",
        "What is the limit (km/h)?",
        "Go on? (true/false)",
        "Go on? (yes/no), or say what to change",
        "Go on? (yes/no)\nType [y/n]",
        "Check this draft:\nAre you coming? (yes/no)\nWhat should change?",
        "Tidy this quote:\n> Are you coming? (yes/no)",
        "Approve this payment?\n- **amount**: 5\n- **to**: Acme",
        "Pick one:\n- **short**: one page\n- **long form**: all\n- **none**: skip",
        "Pick one:\n- **short**: one page\n- **short**: two pages",
        {"draft": "Are you coming? (yes/no)"},
        {"message": "Go on? (yes/no)", "options": ["approve", "reject"]},
    ],
)
def test_text_that_only_seems_to_name_its_answers_gets_no_buttons(payload):
    assert ask(payload).question.dialect == "free"
