"""People who are away, their delegates, and reassigning in bulk."""

from datetime import timedelta

from django.utils import timezone

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import members
from reviewqueue.models import Absence, AuditEvent, Channel, Notice
from reviewqueue.policies import absences, assigning, groups
from tests.forms.pages import fill, words
from tests.policies.answering import ACCEPT, answer, holders, told
from tests.rig.cast import add_inbox
from tests.rig.policies import TWO_STAGES, add_managers_and_directors, add_policy

OWN = "/users/reviewer-1/absence"


def test_items_go_to_the_delegate_and_return_unless_someone_moved_them(cast, inbox, make_item):
    add_policy(inbox, assign_to="reviewer-1")
    earlier, moved, api = make_item(), make_item(), cast.reviewer.api()

    for _ in range(2):
        assert api("PUT", OWN, {"delegate": "REVIEWER-2"}).json()["warnings"] == []
    later = make_item()
    for item in (earlier, moved, later):
        assert holders(cast.admin, item) == ("reviewer-2", None, "reviewer-1")
    assigning.assign(cast.admin.actor, moved.pk, "reviewer-2")
    assert api("DELETE", OWN).status_code == 204

    assert holders(cast.admin, later) == ("reviewer-1", None, None)
    assert holders(cast.admin, moved) == ("reviewer-2", None, None)
    assert told(cast.admin, earlier)[-2:] == [
        "The inbox passed it to reviewer-2, who stands in while reviewer-1 is away.",
        "The inbox returned it to reviewer-1, who was back.",
    ]
    assert AuditEvent.objects.filter(kind__in=["user.away", "user.back"]).count() == 2


def test_it_stays_with_the_group_and_admins_are_told_until_the_delegate_may_decide(
    cast, inbox, make_item
):
    add_managers_and_directors()
    add_policy(inbox, stages=TWO_STAGES, assign_to="reviewer-1")
    Channel.objects.create(inbox=inbox, name="Admins", occasions="uncovered")
    gaps = cast.reviewer.api()("PUT", OWN, {"delegate": "reviewer-2"}).json()["warnings"]
    item = make_item()
    absences.catch_up()

    assert gaps == ["reviewer-2 cannot stand in at a stage of the group “managers”."]
    assert holders(cast.admin, item) == (None, "managers", "reviewer-1")
    assert "left to the group “managers”, and admins were told" in told(cast.admin, item)[-1]
    assert Notice.objects.get().occasion == "uncovered"
    assert cast.auditor.api()("GET", "/absences").json()["uncovered"] == [item.pk]
    assert "1 item has no cover" in cast.admin.client().get("/").text
    assert "no cover" not in cast.colleague.client().get("/").text
    assert answer(cast.colleague, item, ACCEPT).status_code == 403

    members.add(OPERATOR, inbox, "outsider")
    groups.set_member(OPERATOR, cast.reviewer.user.review_groups.get().pk, "outsider", True)
    absences.save(OPERATOR, "reviewer-1", "outsider")
    assert holders(cast.admin, item) == ("outsider", "managers", "reviewer-1")
    answer(cast.outsider, item, ACCEPT)
    assert holders(cast.admin, item) == (None, "directors", None)


def test_a_delegate_who_started_the_run_does_not_get_it(cast, inbox, make_item):
    add_policy(inbox, bar_starter=True)
    item = make_item(metadata={"started_by": "reviewer-2"})
    absences.save(OPERATOR, "reviewer-1", "reviewer-2")

    cast.admin.client().post(f"/items/{item.pk}/handle/", {"assign": "reviewer-1"})

    assert holders(cast.admin, item) == (None, None, "reviewer-1")


def test_an_item_assigned_by_hand_to_someone_away_goes_to_their_delegate(cast, inbox, make_item):
    absences.save(OPERATOR, "reviewer-1", "reviewer-2")
    by_page, in_bulk = make_item(), make_item()

    cast.admin.client().post(f"/items/{by_page.pk}/handle/", {"assign": "reviewer-1"})
    cast.admin.api()("POST", "/items/reassign", {"items": [in_bulk.pk], "to_user": "REVIEWER-1"})

    for item in (by_page, in_bulk):
        assert holders(cast.admin, item) == ("reviewer-2", None, "reviewer-1")


def test_the_forms_times_are_in_the_zone_that_it_names(cast, inbox):
    def saved(zone, ends_at):
        typed = {"time_zone": zone, "ends_at": ends_at}
        return words(fill(cast.reviewer.client(), f"{OWN}/", typed)(follow=True))

    assert "2090-07-01 13:30:00 UTC" in saved("america/new york", "2090-07-01T09:30")
    for unknown in ("CEST", ""):
        assert "no such time zone" in saved(unknown, "2090-07-01T09:30")
    for skipped_or_repeated in ("2090-03-26T02:30", "2090-10-29T02:30"):
        assert "may be ambiguous" in saved("Europe/Berlin", skipped_or_repeated)
    assert f"{Absence.objects.get().ends_at:%d %H:%M}" == "01 13:30"


def test_a_worker_follows_the_clock_and_the_delegates_rights(cast, inbox, make_item, monkeypatch):
    monkeypatch.setattr(absences, "AT_ONCE", 1)
    items, now, day = [make_item(), make_item()], timezone.now(), timedelta(days=1)
    assigning.reassign(OPERATOR, {each.pk: "" for each in items}, "reviewer-1")

    def caught_up():
        absences.catch_up()
        [same] = {holders(cast.admin, each) for each in items}
        return same

    absences.save(OPERATOR, "reviewer-1", "reviewer-2", (now + day).isoformat())
    assert caught_up() == ("reviewer-1", None, None)
    Absence.objects.update(starts_at=now)
    assert caught_up() == ("reviewer-2", None, "reviewer-1")
    members.remove(OPERATOR, inbox, "reviewer-2")
    assert caught_up() == (None, None, "reviewer-1")
    absences.save(OPERATOR, "reviewer-1", "admin")  # This does one item, and leaves the other.
    assert caught_up() == ("admin", None, "reviewer-1")
    Absence.objects.update(ends_at=timezone.now())
    assert caught_up() == ("reviewer-1", None, None)


def test_an_absence_that_makes_no_sense_is_refused_with_the_cause(cast, inbox):
    own, admin = cast.reviewer.api(), cast.admin.api()
    for api, body, cause in [
        (own, {"delegate": "reviewer-1"}, "their own delegate"),
        (own, {"delegate": "outsider"}, "decides in one of your inboxes"),
        (own, {"delegate": "no-such-user"}, "decides in one of your inboxes"),
        (admin, {"delegate": "auditor"}, "auditors cannot review"),
        (own, {"ends_at": "2020-01-01T00:00Z"}, "must be in the future"),
        (own, {"starts_at": "2900-01-02T00:00Z", "ends_at": "2900-01-01T00:00Z"}, "after the"),
        (own, {"ends_at": "2900-01-01"}, "with its zone"),
        (own, {"ends_at": "9999-12-31T23:59-10:00"}, "with its zone"),
    ]:
        refused = api("PUT", OWN, body)
        assert (refused.status_code, cause in refused.json()["detail"]) == (422, True), body
    assert not Absence.objects.exists()

    page = cast.reviewer.client()
    fill(page, f"{OWN}/", {"delegate": "reviewer-2", "ends_at": "2900-01-01T09:30"})()
    assert own("GET", OWN).json()["ends_at"] == "2900-01-01T09:30:00Z"
    fill(page, f"{OWN}/", {"end": ""})()
    assert own("GET", OWN).status_code == 404


def test_bulk_reassignment_skips_what_it_cannot_move_and_says_why(cast, inbox, make_item):
    other = add_inbox("other", "https://other.invalid")
    members.remove(OPERATOR, other, "reviewer-2")
    plain, taken, closed, elsewhere = *(make_item() for _ in range(3)), make_item(inbox=other)
    api, ids = cast.admin.api(), [each.pk for each in (plain, taken, closed, elsewhere)]
    assert api("POST", "/items/reassign", {"items": ids}).status_code == 422
    assert api("POST", "/items/reassign", {"to_user": "admin"}).status_code == 422
    done = api("POST", "/items/reassign", {"items": [*ids, 999999], "to_user": "reviewer-1"}).json()
    assert (done["reassigned"], done["skipped"][0]["item"]) == (ids, 999999)

    post = fill(cast.admin.client(), "/reassign/?from=user:reviewer-1", {"to": "user:reviewer-2"})
    assigning.assign(cast.admin.actor, taken.pk, "admin")
    answer(cast.reviewer, closed, ACCEPT)
    said = words(post(follow=True))

    for part in (
        "Reassigned 1 item.",
        "been reassigned",
        "no longer open",
        "cannot decide in this",
    ):
        assert part in said
    assert told(cast.admin, plain)[-1] == "admin assigned it to reviewer-2."
    assert holders(cast.admin, taken)[0] == "admin"
    rest = api("POST", "/items/reassign", {"from_user": "reviewer-1", "to_user": ""}).json()
    assert rest == {"reassigned": [elsewhere.pk], "skipped": []}
