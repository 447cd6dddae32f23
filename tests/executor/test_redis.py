"""What is particular to Redis. test_cache.py runs the cache's rules on it too."""

import asyncio
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import redis.asyncio

from tests.executor.probes import Script, until
from tests.support.pages import blocks

external = pytest.mark.external


def test_an_async_client_is_refused(pkg):
    with pytest.raises(TypeError, match="sync client"):
        pkg.stores.Redis(redis.asyncio.Redis(host="127.0.0.1"))


@external
def test_workers_share_entries_by_prefix(pkg, box, run, redis_server):
    handler = Script()
    stores = [
        pkg.stores.Redis(redis_server.client()),
        pkg.stores.Redis(redis_server.client(decode_responses=True)),
        pkg.stores.Redis(redis_server.client(), prefix="staging"),
    ]
    boxes = [box({"cached": handler}, cache=store) for store in stores]
    assert [run(tools, "cached")[0].value for tools in boxes] == [1, 1, 2]


@external
def test_a_write_in_another_process_empties_the_cache(pkg, box, calls, redis_server):
    tools = box({"cached": Script()}, cache=pkg.stores.Redis(redis_server.client()))
    assert [tools.run(calls("cached"))[0].value for _ in range(2)] == [1, 1]
    program = f"""
import redis
from {pkg.__name__} import Call, Toolbox, shop, stores
store = stores.Redis(redis.Redis(unix_socket_path={str(redis_server.socket)!r}))
Toolbox(shop.TOOLS["pay"].bind(lambda args: 1), cache=store).run([Call("pay")])
"""
    folder = Path(pkg.__path__[0]).parent
    subprocess.run([sys.executable, "-c", program], cwd=folder, check=True, timeout=60)
    assert tools.run(calls("cached"))[0].value == 2


@external
@pytest.mark.parametrize(
    "junk",
    [pickle.dumps({"total": 0}), b"[]", b'{"data":{"sum":0},"typed":true,"images":[]}'],
)
def test_a_foreign_entry_is_a_miss(pkg, box, run, redis_server, junk):
    client = redis_server.client()
    handler = Script({"total": 1}, {"total": 2})
    tools = box({"total": handler}, cache=pkg.stores.Redis(client))
    run(tools, "total")
    (key,) = (key for key in client.scan_iter() if not key.endswith(b"version"))
    assert 0 < client.ttl(key) <= 300
    client.set(key, client.get(key).partition(b" ")[0] + b" " + junk)
    assert run(tools, "total")[0].value == {"total": 2}


@external
def test_calls_run_uncached_while_redis_is_down(pkg, box, run, redis_server):
    store = pkg.stores.Redis(redis_server.client())
    tools = box({"cached": Script(), "pay": Script()}, cache=store)
    run(tools, "cached")
    redis_server.kill()
    assert [run(tools, name)[0].value for name in ("cached", "pay", "cached")] == [
        2,
        1,
        3,
    ]
    redis_server.start()
    until(lambda: run(tools, "cached")[0].attempts == 0, 30)


@external
def test_a_hung_redis_blocks_no_loop_and_loses_no_write(pkg, box, calls, redis_server):
    store = pkg.stores.Redis(redis_server.client(socket_timeout=None))
    tools = box({"cached": Script(), "pay": Script()}, cache=store)
    other = box(
        {"cached": Script("new")}, cache=pkg.stores.Redis(redis_server.client())
    )
    tools.run(calls("cached"))
    assert other.run(calls("cached"))[0].value == 1

    async def main():
        task, beats = asyncio.create_task(tools.arun(calls("cached", "pay"))), 0
        while not task.done():
            await asyncio.sleep(0.01)
            beats += 1
        return beats, [result.value for result in task.result()]

    redis_server.process.send_signal(signal.SIGSTOP)
    beats, values = asyncio.run(main())
    redis_server.process.send_signal(signal.SIGCONT)
    assert values == [2, 1] and beats > 10
    until(lambda: other.run(calls("cached"))[0].value == "new")


@external
def test_the_manuals_example(monkeypatch, build, redis_server):
    monkeypatch.setenv("REDIS_URL", f"unix://{redis_server.socket}")
    page = blocks("docs/how-to/run-calls.md")
    (spec,) = (b.text for b in page if b.title == "specs/desk.yaml")
    package = build({"desk": spec}, targets=["openai"])
    examples = [b.text for b in page if b.language == "python"]
    last = next(n for n, text in enumerate(examples) if "import redis" in text)
    program = "".join(examples[: last + 1])
    exec(program.replace("from generated ", f"from {package.__name__} "), {})
    assert len(redis_server.client().keys("desk:*")) == 2
