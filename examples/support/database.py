"""SQLAlchemy on SQLite, with dates and decimals. Run this file to create the database."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path

from sqlalchemy import RowMapping, text
from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker, create_async_engine

sqlite3.register_adapter(date, date.isoformat)
sqlite3.register_adapter(Decimal, str)
sqlite3.register_converter("DAY", lambda raw: date.fromisoformat(raw.decode()))
sqlite3.register_converter("MONEY_TEXT", lambda raw: Decimal(raw.decode()))

OPTIONS = {"detect_types": sqlite3.PARSE_DECLTYPES, "timeout": 30}
sessions = async_sessionmaker(
    create_async_engine("sqlite+aiosqlite:///support.db", connect_args=OPTIONS)
)


async def query(
    db: AsyncSession, sql: str, /, **values: object
) -> Sequence[RowMapping]:
    connection = await db.connection()
    result = await connection.execute(text(sql), values)
    return result.mappings().all() if result.returns_rows else []


if __name__ == "__main__":
    with closing(sqlite3.connect("support.db")) as db:
        db.executescript(Path(__file__).with_name("schema.sql").read_text())
