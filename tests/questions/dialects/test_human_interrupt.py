from tests.questions.answering import ask, human_interrupt, ids, send


def test_only_the_allowed_choices_are_offered_and_a_missing_flag_is_false():
    config = {"allow_accept": False, "allow_respond": True}
    assert ids(ask(human_interrupt({}, config))) == ["response"]


def test_one_request_describes_the_question_and_several_describe_their_parts():
    request = human_interrupt({}, description="Rent")
    one, two = ask([request]).question, ask([request, request]).question
    assert (one.description, one.parts[0].description) == ("Rent", "")
    assert (two.description, [part.description for part in two.parts]) == ("", ["Rent", "Rent"])


def test_keys_outside_the_contract_are_shown_as_details():
    request = human_interrupt({}, {"allow_accept": True, "limit": 5}, risk="high")
    assert ask(request).question.details == {"risk": "high", "config": {"limit": 5}}


def test_the_strings_setting_sends_json_text_for_everything_but_strings():
    reading = ask(
        human_interrupt({"a": "007", "b": ["é", 1], "c": None, "d": 1}), send_strings=True
    )
    (sent,) = send(reading, {"choice": "edit", "args": {"d": False}})
    assert sent["args"]["args"] == {"a": "007", "b": '["é",1]', "c": "null", "d": "false"}
