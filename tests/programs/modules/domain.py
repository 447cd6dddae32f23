from dataclasses import dataclass
from decimal import Decimal
from enum import Enum


class Status(Enum):
    OPEN = "open"
    PAID = "paid"


@dataclass
class Order:
    id: int
    status: Status
    total: Decimal | None = None

    def __post_init__(self):
        if self.id == 13:
            raise ValueError("no such order")
