"""Personal data to plant, and how to tell that any of it has come through."""

from reviewqueue.core.access import OPERATOR
from reviewqueue.masking.detection import KINDS, Pattern
from reviewqueue.privacy import settings
from tests.rig.cast import human_interrupt

EMAIL, PHONE = "zanzibar@quokka.example", "+91 98450 11223"
CARD, IBAN, PASSPORT = 4111111111111111, "GB82WEST12345698765432", "PPWOMBAT7"
TEXT = f"{EMAIL}, {PHONE}, {CARD}, {IBAN}, {PASSPORT}"
FRAGMENTS = ("zanzibar", "quokka", "98450 ", "411111111", "gb82west", "wombat")
ARGS = {"to": EMAIL, "card": CARD, "note": TEXT, "seen": {EMAIL: True}, "waybill": "160-45872910"}
PAYLOAD = human_interrupt("send", ARGS, f"Reach [them](mailto:{EMAIL}): {TEXT}")
MASKING = settings.Settings(KINDS, (Pattern("passport", r"\bPP[A-Z]{6}\d\b"),))


def mask(inbox, **changes):
    settings.save(OPERATOR, inbox, settings.Settings(**vars(MASKING) | changes))


def leaks(text):
    return [fragment for fragment in FRAGMENTS if fragment in text.lower()]
