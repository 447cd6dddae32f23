"""Users and orders in SQLite.

Every value is a bound parameter. SQL cannot bind a name, so the only names that reach a
statement are members of an enum in the spec, or of the list of writable columns here.
"""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from generated import ABSENT, ToolError, database

_WRITABLE = {"users": ["name", "email"], "orders": ["item", "total", "status"]}
# IS and IS NOT also compare with null.
_OPERATORS = {"eq": "IS", "ne": "IS NOT", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}

_SAMPLE = """
CREATE TABLE users (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT NOT NULL UNIQUE,
    note TEXT
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    user_id INTEGER NOT NULL REFERENCES users,
    item TEXT NOT NULL,
    total REAL NOT NULL CHECK (typeof(total) = 'real' AND total >= 0),
    status TEXT NOT NULL CHECK (status IN ('open', 'paid', 'shipped', 'cancelled')),
    note TEXT
);
INSERT INTO users VALUES
    (1, 'User One', 'user1@example.com', 'Prefers email.'),
    (2, '用户二', 'user2@example.com', NULL);
INSERT INTO orders VALUES
    (1, 1, 'keyboard', 120, 'paid', NULL),
    (2, 1, 'cable', 9.5, 'shipped', 'Leave at the door.'),
    (3, 2, '显示器', 340, 'open', NULL);
"""


def create_sample(path: Path) -> Path:
    """Make a new database with two users and three orders."""
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(_SAMPLE)
    return path


@dataclass(frozen=True)
class Database(database.Handlers):
    path: Path

    def query_user(self, args: database.QueryUserArgs) -> database.User:
        if isinstance(args, database.UserById):
            rows = self._execute("SELECT * FROM users WHERE id = ?", [args.id])
        else:
            rows = self._execute("SELECT * FROM users WHERE email = ?", [args.email])
        if not rows:
            raise ToolError("There is no such user.", "Check the id or the address.")
        return database.User(**rows[0])

    def query_order(self, args: database.QueryOrderArgs) -> list[database.Order]:
        values: list[object] = []
        where = "1" if args.filter is None else _where(args.filter, values)
        sql = f"SELECT * FROM orders WHERE {where} ORDER BY id DESC LIMIT ?"
        rows = self._execute(sql, [*values, args.limit])
        return [database.Order(**row) for row in rows]

    def update_record(self, args: database.UpdateRecordArgs) -> database.Update:
        changes = dict(args.values or {})
        writable = _WRITABLE[args.table]
        for column in changes:
            if column not in writable:
                raise ToolError(
                    f"The column {column} of {args.table} cannot be set.",
                    f"Use {', '.join(writable)}.",
                )
        if args.note is not ABSENT:  # None is a value: it clears the note
            changes["note"] = args.note
        if not changes:
            raise ToolError("There is nothing to change.", "Give values or a note.")
        assignments = ", ".join(f'"{column}" = ?' for column in changes)
        sql = f'UPDATE "{args.table}" SET {assignments} WHERE id = ? RETURNING id'
        if not self._execute(sql, [*changes.values(), args.id]):
            raise ToolError(f"There is no record {args.id} in {args.table}.")
        return database.Update(changed=list(changes))

    def _execute(self, sql: str, values: list[object]) -> list[dict[str, Any]]:
        """A connection for each call: handlers run on several threads."""
        with closing(sqlite3.connect(self.path)) as connection, connection:
            connection.row_factory = sqlite3.Row
            try:
                return [dict(row) for row in connection.execute(sql, values)]
            except (sqlite3.IntegrityError, OverflowError) as error:
                raise ToolError(f"The database refused a value: {error}.") from error


def _where(node: database.Filter, values: list[object]) -> str:
    """A filter as SQL with placeholders; what they stand for is added to `values`."""
    if isinstance(node, database.Condition):
        values.append(node.value)
        return f'"{node.column}" {_OPERATORS[node.op]} ?'
    joint = " AND " if node.match == "all" else " OR "
    return f"({joint.join(_where(inner, values) for inner in node.filters)})"
