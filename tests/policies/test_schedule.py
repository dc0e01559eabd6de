"""Working hours, and the deadlines that count them."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from reviewqueue.decisions import timers
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import AuditEvent
from reviewqueue.policies.schedule import DAYS, parse_schedule
from reviewqueue.policies.warnings import NO_WORKING_HOURS
from tests.policies.answering import shown, status

PATH = "/inboxes/payments/working-hours"
OFFICE = {
    "time_zone": "Europe/Berlin",
    "week": {day: ["09:00-12:00", "13:00-17:00"] for day in DAYS[:5]},
    "holidays": ["2026-04-03", "2026-04-06"],
}
NIGHTS = {"time_zone": "Europe/Berlin", "week": {"saturday": ["22:00-06:00"]}}
ODD = {"time_zone": "America/New_York", "week": {"sunday": ["01:30-02:30", "03:00-04:00"]}}


def utc(text):
    return datetime.fromisoformat(f"2026-{text}").replace(tzinfo=UTC)


# Berlin's clocks go forward on 29 March and back on 25 October, and New York's forward on 8 March.
@pytest.mark.parametrize(
    ("hours", "start", "length", "due"),
    [
        (OFFICE, "03-23 10:30", 1, "03-23 12:30"),  # Over lunch.
        (OFFICE, "03-23 15:00", 1, "03-23 16:00"),  # As the office closes.
        (OFFICE, "03-27 15:00", 2, "03-30 08:00"),
        (OFFICE, "10-23 14:00", 2, "10-26 09:00"),
        (OFFICE, "04-02 20:00", 1, "04-07 08:00"),  # Easter.
        (OFFICE, "03-28 12:00", 0, "03-28 12:00"),
        (NIGHTS, "03-28 12:00", 8, "04-04 21:00"),  # That night has seven hours,
        (NIGHTS, "10-24 12:00", 9, "10-25 05:00"),  # and this one nine.
        (NIGHTS, "10-25 01:30", 1, "10-25 02:30"),  # From the second half past two.
        (ODD, "03-08 00:00", 1.5, "03-08 08:00"),  # No half past two, and no minute twice.
    ],
)
def test_working_time_is_real_time_across_a_change_of_clocks(hours, start, length, due):
    assert parse_schedule(hours).after(utc(start), timedelta(hours=length)) == utc(due)


def test_it_agrees_with_looking_at_the_clock_every_half_hour():
    dice, step = random.Random(18), timedelta(minutes=30)
    for _ in range(60):
        zone = dice.choice(["Europe/Berlin", "Australia/Lord_Howe", "America/New_York"])
        days = dice.sample(range(7), 3)
        opens, closes = dice.randint(4, 12), dice.randint(13, 24)
        week = {DAYS[day]: [f"{opens}:00-{closes}:00"] for day in days}
        schedule = parse_schedule({"time_zone": zone, "week": week})
        start = utc(dice.choice(["03-01", "03-25", "10-01", "10-20"])) + step * dice.randrange(300)
        at, left = start, (steps := dice.randint(1, 80))
        while left:
            wall = at.astimezone(schedule.time_zone)
            left -= wall.weekday() in days and opens <= wall.hour < closes
            at += step
        assert schedule.after(start, step * steps) == at


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"time_zone": "../etc/passwd"}, '"time_zone" must name a time zone'),
        ({"time_zone": None}, '"time_zone" must name a time zone'),
        ({"week": {}}, "at least one whole working hour"),
        ({"week": {"mon": []}}, "The keys are monday, tuesday"),
        ({"week": {"monday": ["9-5"]}}, '"week.monday" holds "9-5"'),
        ({"week": {"monday": ["09:00-24:30"]}}, "not a span"),
        ({"week": {"monday": ["09:00-09:00"]}}, "00:00-24:00"),
        ({"holidays": ["2026-02-30"]}, "not a date"),
        ({"holidays": "2026-02-03"}, "must be a list"),
    ],
)
def test_a_mistake_is_named(change, cause):
    with pytest.raises(Invalid, match=cause):
        parse_schedule(OFFICE | change)


def test_a_deadline_and_its_default_wait_for_working_hours(cast, make_item, monkeypatch):
    def at(text):
        monkeypatch.setattr(timezone, "now", lambda: utc(text))
        timers.fire_due()

    at("03-27 15:00")
    api, item = cast.admin.api(), make_item()
    terms = {"after": "2h", "default": {"verdict": "refuse"}, "default_after": "1d"}
    policy = {"name": "Desk", "deadline": terms | {"working_hours": True}}
    assert api("POST", "/inboxes/payments/policies", policy).json()["warnings"] == [
        NO_WORKING_HOURS
    ]
    assert shown(cast.admin, item)["due_at"] == "2026-03-27T17:00:00Z"

    for _ in range(2):
        assert api("PUT", PATH, OFFICE).json() == OFFICE == api("GET", PATH).json()
    assert AuditEvent.objects.get(kind="inbox.working_hours_changed").facts()["working_hours"]
    assert shown(cast.admin, item)["due_at"] == "2026-03-30T08:00:00Z"
    for time, missed in (("03-30 07:59", False), ("03-30 08:00", True)):
        at(time)
        assert item.events.filter(kind="item.overdue").exists() == missed
    for time, then in (("04-02 11:59", "open"), ("04-02 12:00", "decided")):
        at(time)
        assert status(item) == then
    assert "due in 2 working hours" in api("GET", f"/items/{item.pk}/story").text

    assert api("DELETE", PATH).status_code == 204
    assert api("GET", PATH).status_code == 404


def test_the_form_puts_a_mistake_beside_its_field_and_reads_dates_as_pasted(cast, inbox):
    page = cast.admin.client()
    typed = {"time_zone": "europe/berlin", "monday": "9:00 - 12:00, 13:00-17:00"}

    refused = page.post(f"{PATH}/", typed | {"friday": "nine to five"})
    page.post(f"{PATH}/", typed | {"holidays": "2026-04-06 \r\n\r\n2026-04-03,2026-04-03"})

    assert refused.context["form"].errors["friday"][0].startswith('This holds "nine to five"')
    monday = {"week": {"monday": OFFICE["week"]["monday"]}}
    assert cast.admin.api()("GET", PATH).json() == OFFICE | monday
