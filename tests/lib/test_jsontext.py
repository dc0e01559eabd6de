import pytest

from reviewqueue.lib.jsontext import BadJson, parse


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "it is empty"),
        ("```json\n[]\n```", "remove the ``` lines"),
        ("[1, // One.\n2]", "cannot hold comments"),
        ('{"a": 1,\n}', "comma"),
    ],
)
def test_a_common_slip_is_named(text, cause):
    with pytest.raises(BadJson, match=cause):
        parse(text)
