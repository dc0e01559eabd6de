import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, message_to_dict

from tests.questions.answering import ask, send

TEXT = "Which **depot** should take it?"
MESSAGE = AIMessage(TEXT, id="run-1", response_metadata={"model": "m"})


@pytest.mark.parametrize(
    "payload",
    [
        MESSAGE.model_dump(),
        dumpd(MESSAGE),
        message_to_dict(MESSAGE),
        [MESSAGE.model_dump()],
        {"question": MESSAGE.model_dump()},
        {"role": "assistant", "content": [{"type": "text", "text": TEXT}]},
    ],
)
def test_a_message_is_asked_as_its_text(payload):
    reading = ask(payload)
    question = reading.question
    assert (question.title, question.description) == ("Which depot should take it?", TEXT)
    assert question.parts[0].args == {}
    assert send(reading, {"choice": "submit", "value": "North"}) == "North"


def test_what_else_a_message_holds_stays_in_sight():
    picture = {"type": "image", "url": "https://images.invalid/a.png"}
    message = AIMessage([TEXT, picture], tool_calls=[{"name": "ship", "args": {"n": 1}, "id": "1"}])

    args = ask(message.model_dump()).question.parts[0].args

    assert (args["content"], args["tool_calls"][0]["args"]) == ([picture], {"n": 1})


def test_a_record_with_a_content_is_no_message():
    payload = {"type": "post", "content": TEXT, "id": 7}
    assert ask(payload).question.parts[0].args == payload
