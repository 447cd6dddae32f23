"""Setting a Toolbox up: the programmer's mistakes raise, and say what to do."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.executor.probes import Script, statuses


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"concurrency": 0}, "1 or more"),
        ({"approve": True}, "must be a function"),
        ({"cache": {}}, "must be a store"),
        ({"cache_scope": object()}, "cache_scope"),
        ({"policy": {"timeout": 5}}, "goes by tool name"),
        ({"policy": {"lok": {}}}, "did you mean 'look'"),
        ({"policy": {"*": {"timout": 1}}}, "did you mean 'timeout'"),
        ({"policy": {"*": {"timeout": 0}}}, "timeout must be"),
        ({"policy": {"*": {"timeout": True}}}, "timeout must be"),
        ({"policy": {"*": {"retries": -1}}}, "retries must be"),
        ({"policy": {"*": {"effect": "reed"}}}, "effect must be"),
        ({"policy": {"pay": {"cache": True}}}, "only a `read` tool"),
        ({"policy": {"pay": {"after": "look"}}}, "a list of tool names"),
        ({"policy": {"pay": {"after": ["lok"]}}}, "did you mean 'look'"),
        ({"policy": {"pay": {"after": ["report"]}}}, "circle"),
    ],
)
def test_bad_options(pkg, options, message):
    bound = [pkg.shop.TOOLS[name].bind(Script()) for name in ("look", "pay", "report")]
    with pytest.raises((TypeError, ValueError), match=message):
        pkg.Toolbox(*bound, **options)


def test_what_a_toolbox_takes(pkg):
    class Mail:
        inbox = send = staticmethod(Script())

    look = pkg.shop.TOOLS["look"]
    tools = pkg.Toolbox(look.bind(print), pkg.mail.bind(Mail()))
    assert dict(tools.tools) == {"look": look, **pkg.mail.TOOLS}
    with pytest.raises(TypeError, match="bind"):
        pkg.Toolbox(pkg.mail)
    with pytest.raises(ValueError, match="two handlers"):
        pkg.Toolbox(look.bind(print), look.bind(repr))
    with pytest.raises(TypeError, match="list of calls"):
        tools.run(pkg.Call("look"))
    with pytest.raises(TypeError, match="expected a Call"):
        tools.run([{"name": "look"}])


def test_a_tools_own_keys_win_over_the_star(box, run):
    failing = {name: Script(*[OSError()] * 9) for name in ("look", "put")}
    tools = box(failing, {"retries": 0}, {"put": {"retries": 4}})
    assert [result.attempts for result in run(tools, "look", "put")] == [1, 5]
    assert tools.tools["put"].policy.retries == 2


def test_a_subset_shares_all_but_its_tools(box, run):
    handlers = {"cached": Script(), "drop": Script(), "pay": Script()}
    tools = box(handlers, approve=lambda call: True)
    fewer = tools.only("drop", "cached")
    assert list(fewer.tools) == ["cached", "drop"]
    run(tools, "cached")
    results = run(fewer, "cached", "pay", "drop")
    assert statuses(results) == ["ok", "not_found", "ok"]
    assert results[0].attempts == 0
    assert handlers["pay"].seen == []


PROGRAM = """
import os, sys, time
from {name} import Call, Toolbox, shop

async def blocks(args):
    time.sleep(600)

async def quick(args):
    return 1

def show(handler, timeout=0.05):
    policy = {{"*": {{"timeout": timeout}}}}
    tools = Toolbox(shop.TOOLS["pay"].bind(handler), policy=policy)
    print(tools.run([Call("pay")])[0].status, flush=True)

show(lambda args: time.sleep(600))
print("asyncio" in sys.modules)
show(quick, 10)
show(lambda args: 1, 10)
if os.fork() == 0:
    show(quick, 10)
    show(lambda args: 1, 10)
    os._exit(0)
os.wait()
show(blocks)
time.sleep(0.6)
show(quick, 10)
"""


def test_hung_handlers_and_forks_in_a_process_of_its_own(pkg):
    """It exits, loads asyncio only for need, and outlives a handler that blocks its loop."""
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM.format(name=pkg.__name__)],
        cwd=Path(pkg.__path__[0]).parent,
        capture_output=True,
        text=True,
        timeout=60,
        check=True,
    )
    assert done.stdout.split() == ["timeout", "False", *["ok"] * 4, "timeout", "ok"]
