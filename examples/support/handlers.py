"""The tools, for both engines. The model neither sees nor sets `tenant`."""

from dataclasses import dataclass

from database import query, sessions
from sqlalchemy.ext.asyncio import AsyncSession
from tools import Toolbox, desk, stores

# It outlasts a request's Toolbox, so the next request can read on in a result that was cut.
STORE = stores.Memory()


@dataclass
class User:
    token: str
    tenant: str
    role: str
    categories: list[str]


@dataclass
class Desk(desk.Handlers):
    """Made for one request, with that request's session."""

    db: AsyncSession

    async def list_orders(self, args: desk.ListOrdersArgs) -> list[desk.Order]:
        sql = """SELECT id, item, placed, total FROM orders
                 WHERE tenant = :tenant AND placed >= :since"""
        return [desk.Order(**row) for row in await query(self.db, sql, **dict(args))]

    async def open_ticket(self, args: desk.OpenTicketArgs) -> int:
        sql = """INSERT INTO tickets (tenant, category, summary)
                 VALUES (:tenant, :category, :summary) RETURNING id"""
        [ticket] = await query(self.db, sql, **dict(args))
        return int(ticket["id"])

    async def refund(self, args: desk.RefundArgs) -> str:
        """Both rows are written, or neither."""
        amount = round(args.amount, 2)  # 12.5 is stored as 12.50
        sql = "INSERT INTO refunds VALUES (:order_id, :amount)"
        await query(self.db, sql, order_id=args.order_id, amount=amount)
        sql = "INSERT INTO ledger VALUES (:tenant, :amount)"
        await query(self.db, sql, tenant=args.tenant, amount=-amount)
        return "Refunded."


async def check_refund(args: desk.RefundArgs) -> None:
    """Runs before approval, so nobody is asked about a refund that cannot be made."""
    sql = """SELECT total FROM orders WHERE tenant = :tenant AND id = :order_id
             AND id NOT IN (SELECT order_id FROM refunds)"""
    async with sessions() as db:  # a check is outside the call's transaction
        orders = await query(db, sql, **dict(args))
    if not orders:
        raise ValueError("There is no such order, or it has had its refund.")
    if args.amount > orders[0]["total"]:
        raise ValueError("That is more than the order's total.")


def toolbox_for(user: User, db: AsyncSession) -> Toolbox:
    """The tools of a user's role, with their shop's values and a transaction for each call."""
    toolbox = Toolbox(
        desk.bind(Desk(db), check={"refund": check_refund}),
        within=lambda call: db.begin(),
        cache=STORE,
    )
    return toolbox.only(user.role).given(tenant=user.tenant, categories=user.categories)
