"""The demo's banking graph on the real server, set up as the demo sets it up."""

import json

from inbox.demo import banking_inbox
from inbox.demo.inputs import opening_examples
from reviewqueue.core.access import OPERATOR, Role
from reviewqueue.inboxes import members
from reviewqueue.models import AuditEvent
from tests.rig.cast import Person


def test_a_person_approves_one_request_and_an_outside_system_denies_another(open_desk):
    desk = open_desk("banking")
    banking_inbox.set_up(OPERATOR, desk.inbox)
    adding, raising = (desk.pause(e.input) for e in opening_examples() if e.graph == "banking")
    item = desk.item(adding)
    assert item.title == "Add Millbrook Packaging as a beneficiary"
    assert [(badge.value, badge.step) for badge in item.badges.all()] == [
        ("WAITING_FOR_BACKGROUND_CHECK", 2),
        ("add_beneficiary", 0),
    ]
    desk.decide(item, {"choice": "approve"})

    api = Person("screening-service", Role.REVIEWER).api()
    members.add(OPERATOR, desk.inbox, "screening-service")
    [found] = api("GET", f"/items?status=open&thread_id={raising}").json()["items"]
    body = {"answers": [{"choice": "deny", "text": "Two defaults."}], "version": found["version"]}
    assert api("POST", f"/items/{found['id']}/decision", body).status_code == 202
    desk.deliver()
    desk.sync()

    added, declined = (desk.agent.state(thread)["values"] for thread in (adding, raising))
    assert (added["stage"], added["beneficiaries"]) == ("COMPLETED", ["Millbrook Packaging"])
    assert added["background_check_result"]["details"] == "Checked by reviewer-1"
    assert (declined["stage"], declined["credit_limit"]) == ("DECLINED", 25000)
    assert declined["outcome"] == "Declined the request. Two defaults."
    assert [each.status for each in desk.inbox.items.all()] == ["delivered"] * 2
    assert AuditEvent.objects.get(kind="decision.made", item=found["id"]).actor == (
        "screening-service"
    )

    again = {"request": {"new_limit": 30000}}
    desk.agent.client.runs.wait(raising, desk.agent.id, input=again, metadata={"channel": "app"})
    desk.agent.wait(raising)
    desk.sync()
    assert json.loads(desk.item(raising).content.metadata.real())["channel"] == "app"
    desk.decide(desk.item(raising), {"choice": "approve"})
    desk.deliver()
    assert desk.agent.state(raising)["values"]["credit_limit"] == 30000
