"""Questions of the size and shape that agents really ask."""

from reviewqueue.lib.jsontext import Json

ACTIONS = ("pay_invoice", "send_email", "refund_order", "book_freight", "close_account")
CITIES = ("Antwerp", "Busan", "Callao", "Durban", "Esbjerg", "Fremantle", "Genoa", "Halifax")
DESCRIPTION = """## {action} for order {number}

The supplier in **{city}** has sent an invoice that matches the purchase order.

| Line | Units | Price |
|---|---:|---:|
| Pallets | 12 | 40.00 |
| Handling | 1 | 85.50 |

- [x] Goods received
- [ ] Second quote compared
"""


def question(number: int) -> Json:
    action, city = ACTIONS[number % len(ACTIONS)], CITIES[number % len(CITIES)]
    args: Json = {
        "order": f"PO-{number}",
        "supplier": f"{city} Freight",
        "amount": 100 + number % 900,
        "note": "Pay within thirty days of delivery, less the agreed discount.",
    }
    allowed = ("accept", "edit", "respond", "ignore")
    return [
        {
            "action_request": {"action": action, "args": args},
            "config": {f"allow_{each}": True for each in allowed},
            "description": DESCRIPTION.format(action=action, number=number, city=city),
        }
    ]
