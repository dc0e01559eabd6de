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
    "payload",
    [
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
