"""SQLite, set up to store dates and decimals. Run this file to create the database."""

import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path

sqlite3.register_adapter(date, date.isoformat)
sqlite3.register_adapter(Decimal, str)
sqlite3.register_converter("DAY", lambda raw: date.fromisoformat(raw.decode()))
sqlite3.register_converter("MONEY_TEXT", lambda raw: Decimal(raw.decode()))


def connect() -> sqlite3.Connection:
    return sqlite3.connect("support.db", detect_types=sqlite3.PARSE_DECLTYPES)


def query(sql: str, *values: object) -> list[sqlite3.Row]:
    with closing(connect()) as db, db:
        db.row_factory = sqlite3.Row
        return db.execute(sql, values).fetchall()


if __name__ == "__main__":
    with closing(connect()) as db:
        db.executescript(Path(__file__).with_name("schema.sql").read_text())
