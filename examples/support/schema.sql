PRAGMA journal_mode = WAL;

CREATE TABLE users (token TEXT PRIMARY KEY, tenant TEXT, role TEXT);
CREATE TABLE categories (tenant TEXT, name TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, tenant TEXT, item TEXT, placed DAY, total MONEY_TEXT);
CREATE TABLE refunds (order_id INTEGER PRIMARY KEY, amount MONEY_TEXT);
CREATE TABLE ledger (tenant TEXT, amount MONEY_TEXT);
CREATE TABLE tickets (id INTEGER PRIMARY KEY, tenant TEXT, category TEXT, summary TEXT);

CREATE TABLE chats (id TEXT PRIMARY KEY, token TEXT, engine TEXT, title TEXT, status TEXT, prompt TEXT, saved TEXT, started REAL);
CREATE TABLE approvals (id TEXT PRIMARY KEY, chat_id TEXT, call_id TEXT, approved INTEGER);
CREATE TABLE events (id INTEGER PRIMARY KEY, chat_id TEXT, event TEXT);
CREATE INDEX events_by_chat ON events (chat_id, id);

-- Tokens for trying it out. A real service has its own sign-in.
INSERT INTO users VALUES ('books-manager', 'books', 'manager'), ('bikes-agent', 'bikes', 'agent');
INSERT INTO categories VALUES ('books', 'misprint'), ('books', 'delivery'), ('bikes', 'repair'), ('bikes', 'warranty');
INSERT INTO orders VALUES (1, 'books', 'Atlas', '2026-11-02', '40.00'), (2, 'bikes', 'Helmet', '2026-11-05', '59.90');
INSERT INTO orders VALUES (3, 'books', 'Bookmark', '2026-10-20', '4.50');
