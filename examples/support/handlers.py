"""The tools. `tenant` comes from the signed-in user; the model neither sees nor sets it."""

from database import query
from tools import Toolbox, desk


def list_orders(args: desk.ListOrdersArgs) -> list[desk.Order]:
    sql = "SELECT id, item, placed, total FROM orders WHERE tenant = ? AND placed >= ?"
    return [desk.Order(**row) for row in query(sql, args.tenant, args.since)]


def open_ticket(args: desk.OpenTicketArgs) -> int:
    sql = "INSERT INTO tickets VALUES (NULL, ?, ?, ?) RETURNING id"
    number: int = query(sql, args.tenant, args.category, args.summary)[0]["id"]
    return number


def check_refund(args: desk.RefundArgs) -> None:
    """Runs before approval, so nobody is asked about a refund that cannot be made."""
    sql = "SELECT total FROM orders WHERE tenant = ? AND id = ?"
    orders = query(sql, args.tenant, args.order_id)
    if not orders or args.amount > orders[0]["total"]:
        raise ValueError("There is no such order, or its total is less than that.")
    if query("SELECT 1 FROM refunds WHERE order_id = ?", args.order_id):
        raise ValueError("That order has had its refund.")


def refund(args: desk.RefundArgs) -> str:
    query("INSERT INTO refunds VALUES (?, ?)", args.order_id, args.amount)
    return "Refunded."


TOOLBOX = Toolbox(
    desk.TOOLS["list_orders"].bind(list_orders),
    desk.TOOLS["open_ticket"].bind(open_ticket),
    desk.TOOLS["refund"].bind(refund, check=check_refund),
)


def toolbox_for(token: str) -> Toolbox:
    """The tools of a user's role, with the values of their tenant."""
    [user] = query("SELECT tenant, role FROM users WHERE token = ?", token)
    rows = query("SELECT name FROM categories WHERE tenant = ?", user["tenant"])
    categories = [row["name"] for row in rows]
    return TOOLBOX.only(user["role"]).given(
        tenant=user["tenant"], categories=categories
    )
