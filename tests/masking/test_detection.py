import pytest

from reviewqueue.masking import detection, phones
from reviewqueue.masking.detection import KINDS, Masking, Pattern
from reviewqueue.masking.masks import Masks

MASKED = {
    "Write to ops@example.com.": "Write to ⟦email⟧.",
    "<o'neil+tag@mail.example.co.uk>, _zoë@münchen.example_": "<⟦email⟧>, _⟦email⟧_",
    "请联系ops@example.com谢谢": "请联系⟦email⟧谢谢",
    r"first\_last\@example\.com": "⟦email⟧",
    "[us](mailto:ops%40example.com?cc=b&#64;example.com)": "[us](mailto:⟦email⟧?cc=⟦email⟧)",
    r'{"a": "Hi\nops\u0040example.com\\n4111111111111111"}': r'{"a": "Hi\n⟦email⟧\\n⟦card⟧"}',
    "+91 98450 11223": "⟦phone⟧",
    "Call +91 98450 11223 2 times": "Call ⟦phone⟧ 2 times",
    "+44 (0)20 7946 0958, (+49) 30 901820, +1-202-555-0123": "⟦phone⟧, ⟦phone⟧, ⟦phone⟧",
    "+44 7700 900123 or (+33\xa01\xa023\xa045\xa067\xa089)": "⟦phone⟧ or (⟦phone⟧)",
    "(415) 555-0132 or 1-415-555-0132": "⟦phone⟧ or 1-⟦phone⟧",
    "[call](tel:020-7946-0958) ?to=%2B919845011223": "[call](tel:⟦phone⟧) ?to=⟦phone⟧",
    "4111111111111111,123": "⟦card⟧,123",
    "In 2026 4111 1111 1111 1111 123": "In 2026 ⟦card⟧ 123",
    "card-5555-5555-5555-4444 and 3782 822463 10005": "card-⟦card⟧ and ⟦card⟧",
    "DE89 3704 0044 0532 0130 00 EUR": "⟦iban⟧ EUR",
    "gb82west12345698765432, BE68-5390-0754-7034": "⟦iban⟧, ⟦iban⟧",
    "IBANDE89370400440532013000 DE89 3704 0044 0532\n0130 00": "IBAN⟦iban⟧ ⟦iban⟧",
    "+91\u201198450\u201111223, 4111\u20111111\u20111111\u20111111": "⟦phone⟧, ⟦card⟧",
    "+49 (0)30 / 901820, Tel+919845011223, +1 415 555 0132x12": "⟦phone⟧, Tel⟦phone⟧, ⟦phone⟧x12",
    "+34 612 345 678 EUR 500, 4222222222222": "⟦phone⟧ EUR 500, ⟦card⟧",
}
LEFT_ALONE = [
    "Air waybill 160-45872910 on MA-217",
    "2027-02-11, 11/02/2027, 01.02.2027 14, 2027-02-11T09:30:00+05:30, 09:30:00 +1000 2027",
    "1,250,000.00 +2500000.00 +25 000 000 000 -4111111111111111.50 0.4111111111111111",
    "1798208208 1798208208006 1798208208000004 20270211093006",
    "41111111-1111-1111-1111-111111111111 01234567-4111-1111-1111-111111111111",
    "4111111111111112 DE89370400440532013001",
    "react@18.2.0, @channel, 10.200.30.40, a4111111111111111b",
    "AWB 020-12345675, HS 8471.30.0100, MSCU1234565, PO 4500012345, at +47.6062095",
    "EAN 4000000000006, SSCC 360123450000000019, tracking 9400 1118 9922 3456 7890 12",
    "+49.301.820,50, +4 930 901 820.50, +34 612 345 678 EUR, rate 0.301234567",
    "ETA 03 04 2027 0930, open 0930-1100, sort code 20-00-00, ISIN US0378331005",
]


def hidden(text, **settings):
    return Masks(Masking(**{"kinds": KINDS} | settings), numbered=False).hide(text)


def test_personal_data_is_masked():
    assert {text: hidden(text) for text in MASKED} == MASKED


@pytest.mark.parametrize("country", ["", "DE", "IN", "US"])
def test_business_ids_dates_and_amounts_are_left_alone(country):
    assert hidden(LEFT_ALONE, phone_country=country) == LEFT_ALONE


def test_a_number_without_its_country_code_needs_the_inboxs_country():
    assert hidden("98450 11223, 9845011223", phone_country="IN") == "⟦phone⟧, 9845011223"
    assert hidden("020 7946 0958") == "020 7946 0958"
    assert hidden("020 7946 0958 or 0091 98450 11223", phone_country="GB") == "⟦phone⟧ or ⟦phone⟧"


def test_only_the_chosen_kinds_are_masked():
    assert hidden("ops@example.com 4111111111111111", kinds=("card",)) == "ops@example.com ⟦card⟧"


def test_an_admins_pattern_masks_text_and_numbers():
    patterns = (Pattern("customer", r"\b7\d{5}\b"), Pattern("login", r"CORP\\\w+"))

    assert hidden([712345, "no. 712345", 12, r"CORP\ntest"], patterns=patterns) == [
        "⟦customer⟧",
        "no. ⟦customer⟧",
        12,
        "⟦login⟧",
    ]


def test_a_pattern_that_runs_out_of_time_masks_the_whole_text(monkeypatch):
    monkeypatch.setattr(detection, "PATTERN_SECONDS", 0.01)

    assert hidden("a" * 60 + "! secret", patterns=(Pattern("slow", "(a|aa)+$"),)) == "⟦slow⟧"


def test_past_its_budget_anything_shaped_like_a_phone_number_is_masked(monkeypatch):
    monkeypatch.setattr(phones, "MOST_CHECKS", 1)

    assert hidden("+99912345678, +99912345679") == "+99912345678, ⟦phone⟧"
