"""What the demo's graphs are asked to do: a morning at an invented equipment wholesaler."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from inspect import cleandoc
from itertools import zip_longest
from typing import Any

from inbox.demo import coding_calls


@dataclass(frozen=True)
class Example:
    graph: str
    input: dict[str, Any]
    answered: tuple[str, ...] = ()  # Given beforehand, to show a graph's later questions.
    started_by: str = ""  # An account of the demo, for the run's metadata.


def day(from_today: int) -> str:
    return (datetime.now(UTC).date() + timedelta(days=from_today)).isoformat()


def email(summary: str, action: str, **args: object) -> Example:
    return Example(
        "email_assistant", {"summary": cleandoc(summary), "action": action, "args": args}
    )


def draft(task: str, brief: str, text: str) -> Example:
    return Example("draft_loop", {"task": task, "brief": cleandoc(brief), "draft": text})


def research(topic: str, *sections: tuple[str, str, str], answered: tuple[str, ...]) -> Example:
    rows = [dict(zip(("heading", "source", "price"), row, strict=True)) for row in sections]
    return Example("research", {"topic": topic, "sections": rows}, answered)


def purchase(title: str, total: str, details: str, answered: tuple[str, ...] = ()) -> Example:
    state = {"title": title, "total": total, "details": cleandoc(details)}
    return Example("purchase_order", state, answered)


def cargo(goods: str, awb: str, cause: str, flight: str, pieces: int, *, cool: bool) -> Example:
    booking = {"awb": awb, "flight": flight, "departs": day(1), "pieces": pieces, "keep_cool": cool}
    notice = (
        f"Your {goods} (air waybill {awb}) will now fly on {flight} on {day(1)}. "
        "There is no extra charge, and we are sorry for the delay."
    )
    script = [
        {"name": "rebook_shipment", "args": booking},
        {"name": "notify_customer", "args": {"to": "shipping@example.com", "message": notice}},
    ]
    text = f"Rebook {goods} on {flight}\n\n{cause} {flight} is the next flight with room."
    message = {"role": "user", "content": text, "additional_kwargs": {"script": script}}
    return Example("air_cargo", {"messages": [message]})


def release(service: str, version: str) -> Example:
    message = {"role": "user", "content": f"Release {service} {version}"}
    return Example("release_agent", {"messages": [message]})


def refund(order: str, amount: str, reason: str, earlier: int) -> Example:
    state = {"order": order, "amount": amount, "reason": reason, "earlier_refunds": earlier}
    return Example("refund", state)


def payment(payee: str, amount: int, invoice: str, iban: str) -> Example:
    summary = (
        f"## Invoice {invoice}, for €{amount:,}\n\nIt matches the order and the delivery "
        "note. Their accounts desk is on +44 20 7946 0123."
    )
    details = {"payee": payee, "amount": amount, "currency": "EUR", "iban": iban}
    details |= {"invoice": invoice, "advice_to": "accounts@example.com"}
    return Example("payment", {"summary": summary, "payment": details}, started_by="reviewer")


def opening_examples() -> list[Example]:
    """One of each kind in turn, so that the first screen of the queue shows them all."""
    kinds = (_emails(), _payments(), _operations(), _finance(), _banking(), _writing(), _coding())
    return [example for turn in zip_longest(*kinds) for example in turn if example]


def later_example(number: int) -> Example:
    """The same number gives the same example, and neighbours are of different kinds."""
    chance = random.Random(number)
    order = f"SO-{48400 + number}"
    goods = chance.choice(["oven spares", "water filters", "thermostats", "grinder burrs"])
    cause = chance.choice(["Fog has closed the hub.", "The inbound truck missed the cut-off."])
    fault = chance.choice(["Arrived dented.", "The wrong voltage was sent.", "Charged twice."])
    flight = f"ZZ {chance.randint(100, 899)}"
    kinds = [
        email(
            f"## Confirm delivery of order {order}\n\n> Could you tell us when our {goods} will "
            "arrive? We need someone at the loading door.\n\nThe carrier has **booked a slot**.",
            "send_email",
            to="receiving@example.com",
            subject=f"Re: Delivery of order {order}",
            body=f"Hello,\n\nYour {goods} arrive on {day(2)}, before noon.\n\nCustomer care",
        ),
        cargo(goods, f"000-{52710000 + number}", cause, flight, chance.randint(2, 30), cool=False),
        refund(order, f"€{chance.randint(40, 900)}.00", fault, chance.randint(0, 2)),
        release(chance.choice(["search", "stock-sync", "invoicing"]), f"3.{number}.0"),
    ]
    return kinds[number % len(kinds)]


def _coding() -> list[Example]:
    return [
        Example(
            "coding_agent",
            {
                "messages": [
                    {"role": "user", "content": task, "additional_kwargs": {"script": [call]}}
                ]
            },
        )
        for task, call in coding_calls.CALLS
    ]


def _emails() -> list[Example]:
    return [
        email(
            """
            ## Replace two damaged espresso machines

            > Two of the six machines on order **SO-48213** arrived with cracked boilers.
            > We open our second café on Monday. Can you help?

            | Option | Arrives | Cost to us |
            |---|---|--:|
            | **Replace by express** (drafted) | Friday | €186 |
            | Replace by standard freight | Next Wednesday | €64 |

            The carrier's photos confirm the damage, and there are 11 in stock.
            """,
            "send_email",
            to="purchasing@example.com",
            subject="Re: Damaged machines",
            body="Hello,\n\nWe are sorry about the damage. Two new machines leave today by express "
            "and reach you on Friday, at no charge. The driver will collect the broken ones.\n\n"
            "Customer care",
        ),
        email(
            """
            ## Book the contract renewal call

            Harbour Hotels' service contract ends in **19 days**, and they asked for a call.

            - [x] Everyone is free at this time
            - [x] Last year's usage report is attached
            - [ ] Finance has confirmed the new prices
            """,
            "schedule_meeting",
            title="Service contract renewal",
            attendees=["facilities@example.com", "accounts@example.com"],
            date=day(5),
            starts_at="14:00",
            duration_minutes=30,
            video_call=True,
            room=None,
        ),
        email(
            """
            ## Match a competitor's price on 40 grinders?

            > We have a quote of **€412 a unit** elsewhere, but would rather stay with you.

            Our list price is €465, and I may go down to €430 by myself. At €412 the margin is 14%.
            """,
            "ask_question",
            question="What price may I offer?",
        ),
        email(
            """
            ## Second reminder for invoice INV-20931

            The invoice is **32 days overdue**. They have always paid, so there is no late fee.

            1. Invoice sent, for €7,480.00
            2. First reminder opened, with no reply
            3. A new order is on hold until this is paid
            """,
            "send_email",
            to="payables@example.com",
            subject="Invoice INV-20931 is still open",
            body="Hello,\n\nWe have not yet received €7,480.00 for invoice INV-20931. Could you "
            "tell us when to expect it? We will then release your new order.\n\nAccounts",
        ),
    ]


def _operations() -> list[Example]:
    cancelled = "ZZ 204 is cancelled, and the cool boxes hold their temperature for 40 more hours."
    offloaded = "The pallets were offloaded in Frankfurt when a smaller aircraft took the route."
    held = "Customs released the shipment 50 minutes after its flight had closed."
    return [
        cargo("chilled starter cultures", "000-52704418", cancelled, "ZZ 218", 12, cool=True),
        cargo("combi ovens", "000-52704533", offloaded, "ZZ 731", 4, cool=False),
        cargo("trade fair displays", "000-52704671", held, "ZZ 455", 9, cool=False),
        release("checkout", "2.14.0"),
    ]


def _finance() -> list[Example]:
    findings = """
        | Check | Result |
        |---|---|
        | Company register | Active for 14 years |
        | VAT number | Valid |
        | Sanctions lists | No match |
        | Late deliveries, by two references | **6%** and 2% |

        Purchasing expects to order about **€18,000** of boxes and pallet wrap a quarter.
        """
    invoices = {"NF-7712": "8420.00", "NF-7748": "3165.50", "NF-7790": "912.25"}
    return [
        purchase(
            "scanners for the north warehouse",
            "€5,940",
            """
            | Item | Units | Each | Total |
            |---|--:|--:|--:|
            | Handheld scanner | 12 | €420 | €5,040 |
            | Four-bay charger | 3 | €180 | €540 |
            | Spare battery | 12 | €30 | €360 |

            The lowest of three quotes. It leaves €11,200 in this quarter's budget.
            """,
        ),
        purchase(
            "forklift lease, 24 months",
            "€14,160",
            """
            The budget's owner has agreed. The old truck has lost **nine days** this quarter.

            - €590 a month, servicing included
            - Can be ended after 12 months for two months' rent
            """,
            answered=("yes",),
        ),
        Example("payout", {"payee": "Northquay Freight", "currency": "EUR", "invoices": invoices}),
        Example(
            "supplier_form", {"supplier": "Millbrook Packaging", "findings": cleandoc(findings)}
        ),
        refund("SO-47958", "€1,240.00", "The ice maker failed twice in its first month.", 0),
        refund("SO-48102", "€318.50", "Reported missing, but the carrier has a signature.", 3),
    ]


def _payments() -> list[Example]:
    return [
        payment("Northquay Freight", 48200, "NF-7801", "DE89370400440532013000"),
        payment("Millbrook Packaging", 940, "MP-2214", "IE29AIBK93115212345678"),
    ]


def _banking() -> list[Example]:
    beneficiary = {"name": "Millbrook Packaging", "bank": "Example Bank", "country": "IE"}
    limit = {"new_limit": 40000, "reason": "Stock for the spring season"}
    return [
        Example(
            "banking",
            {"account": account, "intent": intent, "request": request, "credit_limit": 25000},
        )
        for account, intent, request in [
            ("Operating account", "add_beneficiary", beneficiary),
            ("Purchasing card", "raise_credit_limit", limit),
        ]
    ]


def _writing() -> list[Example]:
    return [
        draft(
            "Status update on delayed order emails",
            """
            For the **public status page**. From the incident log:

            ```text
            08:12  mail queue stops draining
            08:47  expired certificate replaced
            09:05  all 1,284 held emails sent
            ```
            """,
            "Between 08:12 and 09:05 UTC, order confirmations were sent late. No order was lost, "
            "and every email has now gone out. We are sorry for the confusion.",
        ),
        draft(
            "Announce next-day delivery",
            "Opens the customer newsletter. Keep it under **50 words** and name the cut-off time.",
            "Order by 16:00 and we will be at your door the next working day. Next-day delivery "
            "now covers all 3,000 spare parts in stock, and is free on orders over €150.",
        ),
        research(
            "electric vans for city deliveries",
            ("Range with a full load in winter", "Fleet range survey", "€240"),
            ("Charging at the depot", "Grid connection price guide", "€95"),
            ("Resale value after four years", "Used van price index", "€180"),
            answered=(),
        ),
        research(
            "solar panels on the warehouse roof",
            ("Yield of flat roofs", "Regional yield atlas", "€120"),
            ("Selling surplus power", "Feed-in tariff outlook", "€310"),
            answered=("y",),
        ),
        research(
            "reusable shipping crates",
            ("Loss and breakage rates", "Returnable packaging benchmark", "€290"),
            ("Washing and return costs", "Reverse logistics rate card", "€75"),
            answered=("y", "cost"),
        ),
    ]
