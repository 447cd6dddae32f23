"""Real types, and checks for a Handlers class."""

import datetime as dt
import json
import uuid
from decimal import Decimal

from domain import Order, Status

from generated import Call, Toolbox, shop

call = {
    "order": {"id": 1, "status": "paid", "total": 19.9},
    "day": "2026-01-02",
    "at": "2026-01-02T03:04:05.000Z",
    "time": "03:04:05+00:00",
    "key": "0000000A-0000-0000-0000-000000000000",
    "tip": "1.50",
}
save = shop.TOOLS["save"]
args = save.parse(call)
assert shop.Order is Order
assert args.order == Order(1, Status.PAID, Decimal("19.9"))
assert args.day == dt.date(2026, 1, 2)
assert args.at == dt.datetime(2026, 1, 2, 3, 4, 5, tzinfo=dt.UTC)
assert args.time == dt.time(3, 4, 5, tzinfo=dt.UTC)
assert (args.key, args.tip) == (uuid.UUID(call["key"]), Decimal("1.50"))
assert save.dump(args) == call


class Shop(shop.Handlers):
    def save(self, args):
        return args.order


def is_paid(args):
    if args.order.status is not Status.PAID:
        raise ValueError("pay first")


toolbox = Toolbox(shop.bind(Shop(), check={"save": is_paid}))
orders = [call["order"], {"id": 13, "status": "paid"}, {"id": 2, "status": "open"}]
saved, unknown, unpaid = toolbox.run([Call("save", {"order": o}) for o in orders])
assert json.loads(saved.content) == call["order"]
assert unknown.status == "invalid" and "no such order" in unknown.content
assert unpaid.status == "invalid" and "pay first" in unpaid.content
