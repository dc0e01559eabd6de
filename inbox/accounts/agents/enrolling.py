from inbox.accounts import tokens, users
from inbox.accounts.models import User
from reviewqueue.core import access
from reviewqueue.core.access import Actor, Role
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.inboxes import members
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.models import Inbox, Membership, PushedQuestion


@write_transaction()
def token_for(actor: Actor, inbox: Inbox, name: str) -> str:
    """A new token for the agent of that name, which is added if need be."""
    access.require_admin(actor)
    lock_configuration()
    try:
        user = users.find(name.strip())
    except NotFound:
        user = users.add(actor, name, Role.REVIEWER)
    else:
        # Or an admin could get a token with which to decide in a person's name.
        if not (access.is_agent(user.pk) or _was_agent(user)):
            raise Invalid(f"{user.username} is a person, not an agent. Choose another name.")
    members.add(actor, inbox, user.username, Membership.Role.AGENT)
    return tokens.create_token(actor, user, f"Agent of {inbox.slug}")


def name_warning(inbox: Inbox, name: str) -> str:
    """What an admin should know before making a token under a name that is taken."""
    name = name.strip()
    if warning := members.shared_name_warning(inbox, name):
        return warning
    if members.asks_in(name) and users.find(name).tokens.exists():
        return (
            f"{name} already has a token, which goes on working until it is revoked. "
            "Whoever holds either can read and withdraw the other's questions."
        )
    return ""


def _was_agent(user: User) -> bool:
    """A removed agent may be added again under its old name, and so get its items back."""
    reviews = user.memberships.filter(role=Membership.Role.REVIEWER).exists()
    return not reviews and PushedQuestion.objects.filter(asker=user).exists()
