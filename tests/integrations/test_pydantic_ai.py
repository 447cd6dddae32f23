"""pydantic-ai's own signals, and its edits of a call that waits."""

import asyncio
from contextlib import contextmanager
from importlib import import_module

import pytest

pytestmark = pytest.mark.external  # the framework takes seconds to import

SPEC = """
tools:
  refund:
    description: Refund an order.
    effect: idempotent
    retries: 2
    approval: {when: {properties: {amount: {exclusiveMinimum: 100}}}}
    parameters:
      required: [key, amount]
      properties:
        key: {type: string, valueFrom: key}
        amount: {type: number}
"""
KEY = "sk-4f9a8b7c6d"


@pytest.fixture(scope="module")
def pkg(build):
    return build({"desk": SPEC}, targets=["openai_chat"])


@pytest.fixture(scope="module")
def adapter(pkg):
    return import_module(f"{pkg.__name__}.integrations.pydantic_ai")


@pytest.fixture
def agent_of(pkg, adapter):
    """An agent that refunds the amount in its prompt, and answers with what it was told."""
    from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart
    from pydantic_ai.messages import ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def model(messages, info):
        said = messages[-1].parts[-1].content
        if len(messages) > 1:
            return ModelResponse([TextPart(str(said))])
        return ModelResponse([ToolCallPart("refund", {"amount": int(said)}, "1")])

    def make(handler, check=None, ask=True, **options):
        def toolbox(ctx):
            bound = pkg.desk.TOOLS["refund"].bind(handler, check=check)
            return pkg.Toolbox(bound, **options).given(key=ctx.deps or KEY)

        return Agent(
            FunctionModel(model),
            toolsets=[adapter.toolset(toolbox, ask_approval=ask)],
            output_type=[str, DeferredToolRequests],
        )

    return make


def run(agent, *given, **options):
    return asyncio.run(agent.run(*given, **options))


def resume(agent, paused, answer=True, **options):
    results = paused.output.build_results(approvals={"1": answer})
    history = paused.all_messages()
    return run(agent, message_history=history, deferred_tool_results=results, **options)


@pytest.fixture
def refund(ran):
    return lambda args: ran.append(args.amount) or "Done."


@pytest.fixture
def confirm(adapter):
    from pydantic_ai import ApprovalRequired

    def confirm():
        if not adapter.run_context().tool_call_approved:
            raise ApprovalRequired({"why": "a new card"})

    return confirm


@pytest.mark.parametrize("place", ["handler", "check", "approve", "around", "within"])
@pytest.mark.parametrize("name", ["ModelRetry", "ToolFailed"])
def test_a_signals_text_reaches_the_model_without_the_hosts_values(
    agent_of, refund, ran, caplog, place, name
):
    raised = []

    def signal(*given):
        raised.append(place)
        raise getattr(import_module("pydantic_ai"), name)(f"{KEY} has no such order")

    options = {"handler": refund, "approve": lambda call: True, place: signal}
    result = run(agent_of(**options, ask=False), "500")
    assert result.output == "[redacted] has no such order"
    assert KEY.encode() not in result.all_messages_json()
    assert (raised, ran, caplog.records) == ([place], [], [])


def test_a_deferred_call_unwinds_the_transaction_and_the_hook(agent_of):
    from pydantic_ai import CallDeferred

    left = []

    @contextmanager
    def watch(name):
        try:
            yield
        except CallDeferred:
            left.append(name)
            raise

    def around(call, proceed):
        with watch("around"):
            return proceed()

    async def handler(args):
        raise CallDeferred({"job": 7})

    agent = agent_of(handler, around=around, within=lambda call: watch("within"))
    assert run(agent, "5").output.metadata == {"1": {"job": 7}}
    assert left == ["within", "around"]


@pytest.mark.parametrize("ask", [True, False])
@pytest.mark.parametrize("amount", [5, 500])
@pytest.mark.parametrize("place", ["handler", "check"])
def test_an_approval_that_the_users_code_asked_for_runs_once(
    agent_of, refund, confirm, ran, ask, amount, place
):
    options = {"handler": lambda args: confirm() or refund(args)}
    if place == "check":
        options = {"handler": refund, "check": lambda args: confirm()}
    agent = agent_of(**options, ask=ask, approve=lambda call: True)
    paused = run(agent, str(amount))
    assert resume(agent, paused, deps="another tenant's").output.approvals and not ran
    assert resume(agent, paused).output == "Done."
    assert "already started" in resume(agent, paused).output
    assert ran == [amount]


def test_the_users_own_question_does_not_stand_in_for_approve(
    agent_of, refund, confirm, ran
):
    agent = agent_of(refund, lambda a: confirm(), ask=False, approve=lambda c: False)
    assert "denied" in resume(agent, run(agent, "500")).output and not ran


def test_a_handler_can_ask_again_after_an_approval(agent_of, adapter, refund, ran):
    from pydantic_ai import ApprovalRequired

    questions = [ApprovalRequired({"step": 2})]

    def handler(args):
        if questions:
            raise questions.pop()
        return refund(args)

    agent = agent_of(handler)
    first = run(agent, "500")
    second = resume(agent, first)
    assert second.output.metadata == {"1": {"step": 2}}
    for paused in (first, second, second):
        resume(agent, paused)
    assert ran == [500]


@pytest.mark.parametrize("written, edited", [(500, 5), (5, 500)])
def test_an_edit_across_the_threshold_runs_once(
    agent_of, refund, confirm, ran, written, edited
):
    from pydantic_ai import ToolApproved

    agent = agent_of(lambda args: confirm() or refund(args))
    paused = run(agent, str(written))
    edit = ToolApproved(override_args={"amount": edited})
    assert resume(agent, paused, edit, deps="another tenant's").output.approvals
    assert resume(agent, paused, edit).output == "Done."
    resume(agent, paused, edit)
    assert ran == [edited]


def test_the_context_that_a_handler_keeps_tells_of_its_call(
    pkg, adapter, agent_of, ran
):
    from pydantic_ai import ApprovalRequired

    def for_run(ctx):
        def handler(args):
            if not ctx.tool_call_approved:
                raise ApprovalRequired
            ran.append((ctx.tool_call_id, ctx.deps))

        return pkg.Toolbox(pkg.desk.TOOLS["refund"].bind(handler)).given(key=ctx.deps)

    agent = agent_of(None)
    with agent.override(toolsets=[adapter.toolset(for_run)], deps=KEY):
        resume(agent, run(agent, "5"))
    assert ran == [("1", KEY)]


def test_outside_the_adapter_a_signal_is_a_failure(pkg, adapter):
    from pydantic_ai import ModelRetry

    def handler(args):
        raise ModelRetry("Again.")

    bound = pkg.desk.TOOLS["refund"].bind(handler)
    toolbox = pkg.Toolbox(bound, policy={"*": {"retries": 0}}).given(key=KEY)
    [result] = toolbox.run([pkg.Call("refund", {"amount": 5})])
    assert result.status == "failed" and isinstance(result.exception, ModelRetry)
    with pytest.raises(RuntimeError, match="only in a call"):
        adapter.run_context()
