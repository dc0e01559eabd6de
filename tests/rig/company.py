"""A company's whole set-up, for the tests that follow one approval through all of it."""

from inbox.accounts import users
from reviewqueue.core.access import OPERATOR, Role
from reviewqueue.inboxes import actions, members
from reviewqueue.policies import groups
from tests.rig.policies import add_policy

GROUPS = {
    "eu-managers": ["eu-manager", "eu-deputy"],
    "us-managers": ["us-manager"],
    "directors": ["director"],
}


def set_up_company(url, graph):
    """Settings alone, on an empty installation: no absence, Slack link or personal choice.

    A payment needs a manager of its run's region, and then a director. Gives the inbox.
    """
    users.add(OPERATOR, "admin", Role.ADMIN)
    settings = actions.Settings(
        name="Payments", url=url, graph=graph, decide_in_slack=True, undo_seconds=0
    )
    inbox = actions.add(OPERATOR, "payments", settings)
    for group, names in GROUPS.items():
        for name in names:
            users.add(OPERATOR, name, Role.REVIEWER, email=f"{name}@example.com")
            members.add(OPERATOR, inbox, name)
        groups.add(OPERATOR, group, names)
    for region in ("eu", "us"):
        add_policy(
            inbox,
            f"Payments in {region.upper()}",
            when=f"has(metadata.region) && metadata.region == '{region}'",
            assign_to=f"{region}-manager",
            stages=[{"group": f"{region}-managers"}, {"group": "directors"}],
        )
    return inbox
