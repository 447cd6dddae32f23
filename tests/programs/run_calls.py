"""Runs calls, sync and async, with each option of a Toolbox and each kind of store."""

import asyncio
import json

import tools
from shop_app import Shop, bound, toolbox
from tools import Call, Toolbox, shop, stores


class Forgetful(stores.Store):
    def get(self, toolset, key):
        return "1", None

    def set(self, toolset, version, key, value, seconds):
        pass

    def clear(self, toolset):
        pass


class Down:
    def execute_command(self, *words, **options):
        raise ConnectionError

    mget = get = set = delete = execute_command


memory = stores.Memory(max_entries=10, max_characters=1000)
version, _ = memory.get("shop", "key")
memory.set("shop", version, "key", "value", 60)
assert memory.get("shop", "key") == (version, "value")
memory.clear("shop")
assert memory.get("shop", "key")[1] is None
for store in (memory, Forgetful(), stores.Redis(Down(), prefix="p")):
    box = Toolbox(
        shop.bind(Shop()),
        bound[-1],
        concurrency=2,
        policy={"*": {"backoff": 0}, "edit": {"after": [], "retries": 1}},
        approve=lambda call: True,
        cache=store,
        cache_scope="user",
        around=lambda call, proceed: proceed(),
    )
    turn = [Call("count", {"sku": sku}) for sku in ("AB", "NONE", "a")]
    turn += [
        Call("edit", "{}", id="1", target=None),
        Call("admin_wipe", {}),
        Call("no", {}),
    ]
    for results in (box.run(turn), asyncio.run(box.arun(turn))):
        statuses = [result.status for result in results]
        assert statuses == ["ok", "failed", "invalid", "ok", "ok", "not_found"]
        assert results[0].value == shop.Stock(count=7) and results[3].attempts == 1
        assert json.loads(results[3].content) == ["a", "kept"]
        assert results[4].images[0].data == b"picture" and results[4].call is turn[4]
        assert isinstance(results[0], tools.Result)
assert toolbox.run([Call("admin_wipe", {})])[0].status == "denied"
answering = Toolbox(
    *bound, around=lambda call, _: tools.Result(call, "denied", "Not today.")
)
assert answering.run([Call("count", {})])[0].content == "Not today."
