import pytest

from reviewqueue.questions.model import RawQuestion
from reviewqueue.questions.rules import names, parse_rule, try_rule


@pytest.mark.parametrize(
    ("source", "unknown"),
    [
        ("colour == 'red' || colour == red", ["colour", "red"]),
        ("{status: payload.status}", ["status"]),
        ("true || never_reached", ["never_reached"]),
        ("type == 'refund'", ["type"]),
        ("type(payload) in [map, list] && int(payload.size) > size(payload)", []),
        ("payload.exists(c, c.all(d, d > size(c)) && c.map(e, e, (e)) == [])", []),
        ("payload.exists(c, c > 1) && c > 2", ["c"]),
        ("c.filter(c, c)", ["c"]),
        ("payload.all(c, ')' + c != \"\\\")\" + c + r'\\' + '''it's)''' // )\n + c)", []),
        ("'.all(c, ' + c + ')'", ["c"]),
        ("optional.of(payload).hasValue() && has(payload . key)", []),
        (
            "payload.startswith('a') || len(payload) > 1 || contains(payload)",
            ["startswith", "len", "contains"],
        ),
    ],
)
def test_only_names_that_nothing_defines_are_unknown(source, unknown):
    assert [each.name for each in names.in_expression("when", source, ["payload"])] == unknown


def test_each_expression_of_a_rule_knows_its_own_names():
    listed = {"each": "[option]", "label": "option + text", "reply": "[option, index, text]"}
    choices = [{"id": "a", "reply": "[args, text, reviewer, index]"}, listed]
    rule = parse_rule({"name": "R", "when": "args == node", "title": "Pay", "choices": choices})

    assert [(each.key, each.name) for each in names.in_rule(rule)] == [
        ("when", "args"),
        ("title", "Pay"),
        ("choices[0].reply", "index"),
        ("choices[1].each", "option"),
        ("choices[1].label", "text"),
    ]


def test_every_name_that_is_called_known_has_a_value():
    def rule(reply):
        return parse_rule(
            {"name": "R", "when": "true", "choices": [{"each": "[1]", "reply": reply}]}
        )

    [unknown] = names.in_rule(rule("approved"))

    assert try_rule(rule(f"[{', '.join(unknown.known)}]"), RawQuestion("Pay?")).question.rule


def test_a_constant_in_pythons_spelling_is_given_in_cels():
    [unknown] = names.in_expression("reply", "True", ["payload", "node"])

    assert "Write true" in str(unknown)
