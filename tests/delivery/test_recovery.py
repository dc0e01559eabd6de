import pytest

from reviewqueue.delivery import recovery
from reviewqueue.lib.errors import Conflict, Forbidden
from reviewqueue.models import AuditEvent
from tests.faults import proxy as faults


def test_check_again_looks_at_once_and_sends_nothing(scene):
    scene.decide()
    scene.lose(faults.drop_request)
    planned = scene.delivery.due_at = scene.delivery.due_at.replace(year=9000)
    scene.item.deliveries.update(due_at=planned)
    scene.remedy("check_again")
    assert scene.delivery.due_at < planned
    scene.visit()
    assert (scene.status, scene.proxy.sends) == ("unknown", 1)


def test_send_again_adopts_a_first_request_that_has_arrived_since(scene):
    scene.decide()
    scene.lose(late := faults.Late())
    scene.remedy("send_again")
    late.arrive()
    scene.deliver()
    assert (scene.status, scene.answers, scene.proxy.sends) == ("delivered", ["yes"], 1)
    assert AuditEvent.objects.get(kind="delivery.sent_again").actor == "reviewer-1"


def test_send_again_is_verified_afresh(open_scene):
    scene = open_scene("two_in_one")
    scene.decide()
    scene.lose(faults.drop_request)
    scene.agent.answer(scene.thread, "outside")
    scene.remedy("send_again")
    scene.deliver()
    assert (scene.status, scene.answers, scene.proxy.sends) == ("superseded", [], 1)


def test_a_second_click_on_send_again_does_nothing(scene):
    scene.decide()
    scene.lose(faults.drop_request)
    seen = scene.delivery.pk
    scene.remedy("send_again")
    scene.lose(faults.drop_request)
    with pytest.raises(Conflict):
        recovery.send_again(scene.desk.cast.reviewer.actor, scene.item.pk, seen)
    assert scene.item.deliveries.count() == 2


def test_an_answer_that_may_have_arrived_is_never_called_not_sent(scene):
    scene.decide()
    scene.proxy.stage("send", faults.drop_reply)
    scene.visit()
    assert scene.answers == ["yes"]
    scene.agent.client.threads.delete(scene.thread)
    scene.deliver()
    assert scene.status == "unknown"

    scene.remedy("send_again")
    scene.deliver()
    assert (scene.status, scene.delivery.decision.outcome) == ("superseded", "unknown")


def test_reopen_lets_another_answer_be_given(scene):
    first = scene.decide()
    scene.lose(faults.drop_request)
    scene.remedy("reopen")
    assert scene.status == "open"
    scene.decide("no")
    scene.deliver()
    first.refresh_from_db()
    assert (scene.status, scene.answers, first.outcome) == ("delivered", ["no"], "unknown")


def test_a_reopened_item_takes_no_second_answer_once_the_first_has_arrived(open_scene):
    scene = open_scene("two_in_one")
    scene.decide()
    scene.lose(late := faults.Late())
    scene.remedy("reopen")
    scene.decide("no")
    late.arrive()
    scene.deliver()
    assert (scene.status, scene.answers, scene.proxy.sends) == ("superseded", [], 1)


def test_only_its_author_or_an_admin_takes_an_answer_back(scene):
    scene.decide()
    with pytest.raises(Forbidden):
        scene.remedy("take_back", by=scene.desk.cast.colleague)
    scene.remedy("take_back")
    scene.visit()
    assert (scene.status, scene.proxy.sends) == ("open", 0)
    assert scene.delivery.decision.outcome == "not_sent"


def test_an_answer_taken_back_during_the_check_is_not_sent(scene, after_the_read):
    scene.decide()
    after_the_read(lambda: scene.remedy("take_back"))
    scene.visit()
    assert (scene.status, scene.proxy.sends) == ("open", 0)


def test_an_answer_that_may_have_left_cannot_be_taken_back(scene):
    scene.decide()
    scene.proxy.stage("send", faults.drop_request)
    scene.visit()
    with pytest.raises(Conflict):
        scene.remedy("take_back")
