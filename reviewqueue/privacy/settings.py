"""What an inbox masks, whether it may be revealed, and how long its items are kept."""

import re
import secrets
from dataclasses import asdict, dataclass, replace

import regex

from reviewqueue import audit
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration, lock_rows
from reviewqueue.core.transactions import write_transaction
from reviewqueue.items import remasking
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid
from reviewqueue.masking import phones
from reviewqueue.masking.detection import KINDS, LOOKALIKE, NAME, Masking, Pattern
from reviewqueue.models import Change, Inbox, Privacy
from reviewqueue.policies import updating

MOST_PATTERNS = 20
LONGEST_PATTERN = 1000
MOST_REPEATS = 10_000
MOST_DAYS = 36_500


@dataclass(frozen=True)
class Settings:
    mask: tuple[str, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    phone_country: str = ""
    allow_reveal: bool = True
    retention_days: int | None = None


def of(inbox: Inbox) -> Settings:
    masking = Masking.parse(inbox.masking)
    row = Privacy.objects.filter(inbox=inbox).first() or Privacy()
    return Settings(
        masking.kinds, masking.patterns, masking.phone_country, row.allow_reveal, row.retention_days
    )


def mask_everything(actor: Actor, inbox: Inbox) -> Settings:
    """Emails, phone numbers, cards and IBANs."""
    return save(actor, inbox, replace(of(inbox), mask=KINDS))


def save(actor: Actor, inbox: Inbox, settings: Settings) -> Settings:
    """New masks also apply to stored items. In a large inbox a worker finishes that."""
    require_admin(actor)
    settings = _checked(settings)
    with write_transaction():
        lock_configuration()
        lock_rows(Inbox.objects.filter(pk=inbox.pk))
        inbox.refresh_from_db(fields=["masking"])
        if settings != (before := of(inbox)):
            if _masking(settings) != _masking(before):
                masking = replace(_masking(settings), key=secrets.token_hex(16))
                inbox.masking = jsontext.dump(asdict(masking)) if masking else ""
                inbox.save(update_fields=["masking"])
                updating.follow(actor, inbox.pk, Change.Kind.MASKS, remasking.behind(inbox))
            Privacy(
                inbox=inbox,
                allow_reveal=settings.allow_reveal,
                retention_days=settings.retention_days,
            ).save()
            _record(actor, inbox, settings)
    return settings


def _masking(settings: Settings) -> Masking:
    return Masking(settings.mask, settings.patterns, settings.phone_country)


def _record(actor: Actor, inbox: Inbox, settings: Settings) -> None:
    patterns = [asdict(each) for each in settings.patterns]
    audit.record(
        "inbox.personal_data_changed",
        actor,
        inbox=inbox,
        # A pattern can spell out someone's name, so it stays out of the chain.
        content=audit.keep({"patterns": patterns}) if patterns else None,
        slug=inbox.slug,
        mask=list(settings.mask),
        patterns=[each.name for each in settings.patterns],
        phone_country=settings.phone_country,
        allow_reveal=settings.allow_reveal,
        retention_days=settings.retention_days,
    )


def _checked(settings: Settings) -> Settings:
    if unknown := [kind for kind in settings.mask if kind not in KINDS]:
        raise Invalid(f"{unknown[0]!r} cannot be masked. Choose from: {', '.join(KINDS)}.", "mask")
    country = settings.phone_country.upper() if "phone" in settings.mask else ""
    if country and not phones.is_country(country):
        message = f"{country!r} is not a country's code. Give its two letters, such as GB or IN."
        raise Invalid(message, "phone_country")
    if settings.retention_days is not None and not 1 <= settings.retention_days <= MOST_DAYS:
        message = (
            f"Keep items for 1 to {MOST_DAYS:,} days, or give no period to keep them for ever."
        )
        raise Invalid(message, "retention_days")
    if len(settings.patterns) > MOST_PATTERNS:
        raise Invalid(f"An inbox has up to {MOST_PATTERNS} patterns. Join some with |.", "patterns")
    for pattern in settings.patterns:
        if flaw := _flaw(pattern):
            raise Invalid(f"The pattern {pattern.name[:40]!r} {flaw}.", "patterns")
    mask = tuple(kind for kind in KINDS if kind in settings.mask)
    return replace(settings, mask=mask, phone_country=country)


def _flaw(pattern: Pattern) -> str:
    if not re.fullmatch(NAME, pattern.name) or pattern.name == LOOKALIKE:
        return "needs another name: up to 24 small letters, digits or hyphens, with a letter first"
    if len(pattern.pattern) > LONGEST_PATTERN or not pattern.pattern.isprintable():
        return f"must be one line of up to {LONGEST_PATTERN:,} visible characters"
    if _repeats(pattern.pattern) > MOST_REPEATS:
        return "has too many repeats. Use + in place of the largest {number}"
    try:
        matches_nothing = regex.compile(pattern.pattern).search("", timeout=1)
    except (
        regex.error,
        ValueError,
        KeyError,
        OverflowError,
        RecursionError,
        TimeoutError,
    ) as error:
        return f"is not a regular expression: {error}"
    return "matches empty text. Make it need at least one character" if matches_nothing else ""


def _repeats(pattern: str) -> int:
    """Compiling writes each repeat out, and has no time limit. Those of groups can multiply."""
    of_groups, most = 1, 1
    for group, count in re.findall(r"(\)?)\s*\{\s*([0-9]+)", pattern):
        if group:
            of_groups *= max(int(count), 1)
        else:
            most = max(most, int(count))
    return of_groups * most
