"""Who may use each route, by area.

A row is a method and route, then who is let in and, where one is needed to get that far, a body to
send. An area whose routes name rows of its own makes them in `things(inbox, item)`.
"""

from tests.routes import (
    accounts,
    action_views,
    ag_ui,
    cover,
    examples,
    insights,
    notifications,
    policies,
    privacy,
    pushing,
    record,
    reviewing,
    slack,
    workflow,
)

AREAS = (
    accounts,
    action_views,
    ag_ui,
    cover,
    examples,
    insights,
    notifications,
    policies,
    privacy,
    pushing,
    record,
    reviewing,
    slack,
    workflow,
)
ROUTES = {key: row for area in AREAS for key, row in area.ROUTES.items()}


def things(inbox, item):
    made = (area.things(inbox, item) for area in AREAS if hasattr(area, "things"))
    return {name: value for each in made for name, value in each.items()}
