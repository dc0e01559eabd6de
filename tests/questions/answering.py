"""Short ways to ask and to answer."""

import pytest

from reviewqueue.questions import read
from reviewqueue.questions.model import InvalidAnswer, RawQuestion
from reviewqueue.questions.rules import parse_rule
from reviewqueue.questions.stored import parse_answers
from tests.questions.cases import REVIEWER

ALLOW_ALL = dict.fromkeys(("allow_accept", "allow_edit", "allow_respond", "allow_ignore"), True)


def ask(payload, schema=None, *, rules=(), node="", send_strings=False):
    parsed = [parse_rule(rule) for rule in rules]
    return read(RawQuestion(payload, schema, node), parsed, send_strings=send_strings)


def send(reading, *answers):
    return reading.resume(parse_answers(list(answers)), REVIEWER)


def problems(reading, *answers):
    with pytest.raises(InvalidAnswer) as caught:
        send(reading, *answers)
    return caught.value.problems


def ids(reading, part=0):
    return [choice.id for choice in reading.question.parts[part].choices]


def human_interrupt(args, config=ALLOW_ALL, **more):
    return {"action_request": {"action": "pay", "args": args}, "config": config, **more}


def middleware(args, allowed=("approve", "edit", "reject"), description=None, **config):
    return {
        "action_requests": [{"name": "pay", "args": args, "description": description}],
        "review_configs": [{"action_name": "pay", "allowed_decisions": list(allowed), **config}],
    }
