"""An approval is for the call as it will run, and runs it once."""

import json
import uuid

import pytest
from pydantic import BaseModel, Field

SPEC = """
closed: true
tools:
  note: {description: Write a note.}
  refund:
    description: %(description)s
    effect: destructive
    http: {method: POST, path: %(path)s}
    parameters:
      required: [tenant]
      properties:
        tenant: {type: string, valueFrom: tenant}
        version: {type: integer, hidden: true, default: %(version)s}
        percent: {type: integer, default: %(percent)s}
        lines: {type: array, items: {properties: {restock: {type: boolean, default: %(restock)s}}}}
        %(more)s
"""
USUAL = {"description": "Refund.", "path": "/refund", "version": 1, "percent": 10}
USUAL |= {"restock": "false", "more": ""}
TENANT = "tenant-0123456789"


class Shop:
    def __init__(self, build, **changes):
        self.pkg = build({"desk": SPEC % (USUAL | changes)}, targets=["openai_chat"])
        self.target, self.ran = self.pkg.targets.openai_chat, []

    def toolbox(self, tenant=TENANT, **options):
        tools = self.pkg.desk.TOOLS
        bound = [tools[n].bind(lambda args, n=n: self.ran.append(n)) for n in tools]
        return self.pkg.Toolbox(bound, **options).given(tenant=tenant)

    def paused(self):
        turn = [self.pkg.Call("note", {}), self.pkg.Call("refund", {"lines": [{}]})]
        chat = self.pkg.Conversation(self.target, self.toolbox(), "Go.", pause=True)
        chat.run(self.pkg.testing.Model(self.target, self.pkg.desk, [turn]).create)
        return chat

    def approved(self):
        chat = self.paused()
        chat.decide(chat.approvals[0].id, True)
        return chat.save()

    def resume(self, saved, **options):
        chat = self.pkg.Conversation.load(self.target, self.toolbox(**options), saved)
        chat.run(self.pkg.testing.Model(self.target, self.pkg.desk, ["Done."]).create)
        return chat


@pytest.fixture(scope="module")
def _shop(build):
    return Shop(build)


@pytest.fixture
def shop(_shop):
    _shop.ran.clear()
    return _shop


def test_the_person_sees_the_defaults_and_the_save_holds_no_host_value(shop):
    chat = shop.paused()
    assert chat.approvals[0].arguments == {"percent": 10, "lines": [{"restock": False}]}
    assert TENANT not in chat.save()
    seals = [
        json.loads(shop.paused().save())["pending"][1]["approval"]["seal"] for _ in "ab"
    ]
    assert len({seal.split(".")[1] for seal in seals}) == 2  # salted


@pytest.mark.parametrize(
    "change",
    [{"percent": 100}, {"restock": "true"}, {"path": "/refund/all"}, {"version": 2}],
    ids=str,
)
def test_a_changed_call_is_asked_again_under_a_new_id(build, shop, change):
    chat, changed = shop.paused(), Shop(build, **change)
    (old,) = chat.approvals
    chat.decide(old.id, True)
    chat = changed.resume(chat.save())
    assert (chat.stop, changed.ran) == ("approval", [])
    assert chat.approvals[0].id != old.id
    chat.decide(chat.approvals[0].id, True)
    assert changed.resume(chat.save()).stop == "answer"
    assert changed.ran == ["note", "refund"]


def test_a_change_that_the_call_does_not_feel_is_not_asked_about(build, shop):
    changed = Shop(build, description="Pay back.", more="why: {type: string}")
    assert changed.resume(shop.approved()).stop == "answer"
    assert changed.ran == ["note", "refund"]


def test_another_tenant_is_asked_again(shop):
    assert (shop.resume(shop.approved(), tenant="other").stop, shop.ran) == (
        "approval",
        [],
    )


def test_a_save_that_is_loaded_twice_runs_its_writes_once(shop):
    saved = shop.approved()
    shop.resume(saved)
    assert "already started it" in shop.resume(saved).save()
    assert shop.ran == ["note", "refund"]


def test_it_runs_once_too_if_the_calls_are_passed_to_the_toolbox(shop):
    saved = shop.approved()
    for wanted in ("ok", "skipped"):
        chat = shop.pkg.Conversation.load(shop.target, shop.toolbox(), saved)
        results = shop.toolbox(approve=lambda call: True).run(chat.pending)
        assert [result.status for result in results] == [wanted] * 2


def test_nothing_runs_if_the_store_cannot_answer(shop):
    class Down(shop.pkg.stores.Memory):
        def claim(self, key):
            raise ConnectionError

    saved = shop.approved()
    assert "could not make sure" in shop.resume(saved, cache=Down()).save()
    assert shop.ran == []
    shop.resume(saved)
    assert shop.ran == ["note", "refund"]


@pytest.mark.external
def test_workers_that_share_redis_run_it_once(build, shop):
    from tests.executor.redis_server import RedisServer

    # Each build has its own runtime, as each process does.
    saved, workers = shop.approved(), [Shop(build, description=d) for d in ("A.", "B.")]
    with RedisServer() as server:
        for worker in workers:
            worker.resume(saved, cache=worker.pkg.stores.Redis(server.client()))
    assert [worker.ran for worker in workers] == [["note", "refund"], []]


def without_seals(saved):
    """As saves were written before approvals had seals."""
    data = json.loads(saved)
    data["messages"][0]["content"] = uuid.uuid4().hex
    for pending in data["pending"]:
        del pending["claim"]
    approval = data["pending"][1]["approval"]
    del approval["seal"]
    approval.update(id="call_0", arguments={"lines": [{}]})
    return json.dumps(data)


def test_an_old_save_that_waits_is_decided_and_runs_once(shop):
    saved = without_seals(shop.paused().save())
    for _ in range(2):
        chat = shop.pkg.Conversation.load(shop.target, shop.toolbox(), saved)
        assert chat.approvals[0].arguments["percent"] == 10
        chat.decide("call_0", True)
        assert shop.resume(chat.save()).stop == "answer"
    assert shop.ran == ["note", "refund"]


def test_an_old_save_is_asked_again_where_it_cannot_vouch_for_the_call(build, shop):
    assert shop.resume(without_seals(shop.approved())).stop == "approval"
    changed, saved = Shop(build, percent=100), without_seals(shop.paused().save())
    chat = changed.pkg.Conversation.load(changed.target, changed.toolbox(), saved)
    chat.decide("call_0", True)
    assert changed.resume(chat.save()).approvals[0].arguments["percent"] == 100
    assert shop.ran == changed.ran == []


class Order(BaseModel):
    percent: int = 10
    key: str = Field(default_factory=lambda: uuid.uuid4().hex)


def test_a_new_id_in_a_class_of_the_users_does_not_void_the_approval(build):
    spec = """
$defs:
  Order: {type: object, properties: {percent: {type: integer}, key: {type: string}}}
tools:
  refund: {description: Refund., effect: destructive, parameters: {$ref: "#/$defs/Order"}}
"""
    config = f'[tool.toolbake.python.types]\n"desk.Order" = "{__name__}:Order"'
    pkg, ran = build({"desk": spec}, ["openai_chat"], config), []
    target, tools = pkg.targets.openai_chat, pkg.Toolbox(
        pkg.desk.TOOLS["refund"].bind(ran.append)
    )
    model = pkg.testing.Model(target, tools, [pkg.Call("refund", {}), "Done."])
    chat = pkg.Conversation(target, tools, "Go.", pause=True)
    chat.run(model.create)
    assert chat.approvals[0].arguments == {"percent": 10}
    chat.decide(chat.approvals[0].id, True)
    assert chat.run(model.create) == "Done." and type(ran[0]) is Order
