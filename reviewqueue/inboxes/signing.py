"""The secret that signs an inbox's callbacks."""

import json
import time
from contextlib import suppress

from reviewqueue.inboxes.credentials import Undecryptable, seal, unseal
from reviewqueue.models import Inbox
from reviewqueue.sources.base import Unavailable

# The old secret signs too for this long, so that a receiver can be changed at leisure.
OVERLAP_SECONDS = 24 * 3600


def secrets_of(inbox: Inbox) -> list[str]:
    """The newest first."""
    try:
        newest, older, until = json.loads(unseal(inbox.sealed_signing_secrets))
    except Undecryptable:
        raise Unavailable(
            "The signing secret cannot be decrypted. Give every process the same "
            "REVIEW_INBOX_ENCRYPTION_KEY, or replace the secret."
        ) from None
    return [newest, older] if older and time.time() < until else [newest]


def renewed(inbox: Inbox) -> str:
    """A new secret, sealed with the one that it replaces."""
    # Late, so that a process which only serves pages does not load the HTTP libraries.
    from reviewqueue.sources.callback_signing import new_secret

    older = ""
    with suppress(Unavailable):
        older = secrets_of(inbox)[0]
    return seal(json.dumps([new_secret(), older, time.time() + OVERLAP_SECONDS]))


def newly_made(saved: Inbox, before: Inbox | None) -> str | None:
    """The secret, if this very change made it: it is shown only then."""
    had_one = before and before.sealed_signing_secrets
    return secrets_of(saved)[0] if saved.sealed_signing_secrets and not had_one else None
