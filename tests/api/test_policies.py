from inbox.accounts import users
from reviewqueue.core.access import OPERATOR, Role
from reviewqueue.models import AuditEvent, Group
from reviewqueue.policies import groups
from tests.policies.answering import ACCEPT, answer, status

POLICIES = "/inboxes/payments/policies"


def events(prefix):
    return list(AuditEvent.objects.filter(kind__startswith=prefix).order_by("sequence"))


def test_a_policy_is_added_replaced_and_removed_on_the_record_and_binds_open_items(cast, make_item):
    call, item = cast.admin.api(), make_item()
    policy = {"name": "Two people", "approvals": 2, "priority": 7}

    added = call("POST", POLICIES, policy)
    path = f"{POLICIES}/{added.json()['id']}"
    answer(cast.reviewer, item, ACCEPT)

    assert (added.status_code, status(item), item.priority) == (201, "open", 7)
    assert call("POST", POLICIES, policy).status_code == 409
    assert call("PUT", path, policy).json()["version"] == 1
    assert call("PUT", path, policy | {"approvals": 4}).json()["version"] == 2
    [listed] = cast.auditor.api()("GET", POLICIES).json()["policies"]
    assert listed["definition"] == policy | {"approvals": 4}
    assert listed["warnings"] == [
        "This cannot be met: it needs 4 people, and only 3 may decide in this inbox."
    ]
    assert [call("DELETE", path).status_code for _ in range(2)] == [204, 404]
    assert (status(item), item.priority) == ("open", 0)
    assert [
        (each.kind, each.facts()["name"], each.facts()["version"], each.content.read()["policy"])
        for each in events("policy.")
        if each.item_id is None
    ] == [
        ("policy.added", "Two people", 1, policy),
        ("policy.changed", "Two people", 2, policy | {"approvals": 4}),
        ("policy.removed", "Two people", 2, policy | {"approvals": 4}),
    ]


def test_a_policy_names_only_people_who_exist_and_warns_of_those_who_fall_short(cast, inbox):
    call = cast.admin.api()
    for name, members in [
        ("Équipe", ["reviewer-1"]),
        ("Directors", ["reviewer-1", "outsider"]),
        ("Others", ["outsider"]),
    ]:
        groups.add(OPERATOR, name, members)
    for wrong, cause in [
        ({"stages": [{"group": "Board"}]}, "no group “Board”"),
        ({"deadline": {"after": 5, "escalate_to": "Board"}}, "no group “Board”"),
        ({"assign_to_group": "Board"}, "no group “Board”"),
        ({"assign_to": "nobody"}, "no user 'nobody'"),
        ({"assign_to": "auditor"}, "auditors cannot"),
        ({"approvals": "2"}, '"approvals" must be a whole number'),
    ]:
        refusal = call("POST", POLICIES, {"name": "A"} | wrong)
        assert (refusal.status_code, cause in refusal.json()["detail"]) == (422, True), wrong
    policy = {
        "name": "A",
        "stages": [{"group": "équipe"}, {"group": "DIRECTORS"}],
        "assign_to": "Outsider",
        "deadline": {"after": 5, "escalate_to": "others"},
    }

    saved = call("POST", POLICIES, policy).json()

    assert saved["definition"]["stages"] == [{"group": "Équipe"}, {"group": "Directors"}]
    assert saved["warnings"] == [
        "This cannot be met: it needs 2 people from Équipe and Directors, "
        "and only 1 may decide in this inbox.",
        "It assigns items to outsider, who may not decide in this inbox.",
        "It escalates items to Others, but none of them may decide in this inbox.",
    ]


def test_a_group_changes_on_the_record_and_keeps_its_name_while_a_policy_names_it(cast, make_item):
    call, item = cast.admin.api(), make_item()
    added = call("POST", "/groups", {"name": " Managers ", "members": ["REVIEWER-1"]}).json()
    path = f"/groups/{added['id']}"
    staged = {"name": "Staged", "stages": [{"group": "Managers"}, {}]}
    policy = call("POST", POLICIES, staged).json()
    answer(cast.reviewer, item, ACCEPT)

    assert call("GET", "/groups").json()["groups"] == [
        {"id": added["id"], "name": "Managers", "members": ["reviewer-1"]}
    ]
    assert call("POST", "/groups", {"name": "managers", "members": []}).status_code == 409
    assert call("POST", "/groups", {"name": "B", "members": ["nobody"]}).status_code == 422
    assert call("PUT", path, {"name": "Leads", "members": []}).status_code == 409
    assert "the policy “Staged”" in call("DELETE", path).json()["detail"]
    item.oversight.refresh_from_db()
    assert item.oversight.approvals_given == 1

    call("PUT", path, {"name": "Managers", "members": ["outsider"]})
    item.oversight.refresh_from_db()
    assert item.oversight.approvals_given == 0

    users.change(OPERATOR, cast.outsider.user, role=Role.AUDITOR)
    for username, member in [("admin", True), ("admin", True), ("outsider", False)]:
        groups.set_member(OPERATOR, added["id"], username, member)
    call("DELETE", f"{POLICIES}/{policy['id']}")
    assert call("DELETE", path).status_code == 204
    assert not Group.objects.exists()
    assert [
        (e.kind, e.facts().get("added"), e.facts().get("removed")) for e in events("group.")
    ] == [
        ("group.added", None, None),
        ("group.changed", ["outsider"], ["reviewer-1"]),
        ("group.changed", ["admin"], []),
        ("group.changed", [], ["outsider"]),
        ("group.removed", None, None),
    ]
