"""The signals of LangGraph and of the Agents SDK pass through the user's code."""

from contextlib import contextmanager

import pytest

from tests.integrations.pauses import AsyncLangGraph, LangGraph, OneNode, OpenAIAgents

pytestmark = pytest.mark.external  # the frameworks take seconds to import

SPEC = """
tools:
  pay:
    description: Pay.
    effect: idempotent
    retries: 2
    approval: {when: {properties: {amount: {exclusiveMinimum: 100}}}}
    parameters:
      required: [key, amount]
      properties:
        key: {type: string, valueFrom: key}
        amount: {type: integer}
"""
KEY = "sk-4f9a8b7c6d"

every_graph = pytest.mark.parametrize("kind", [LangGraph, AsyncLangGraph, OneNode])


@pytest.fixture(scope="module")
def pkg(build):
    return build({"till": SPEC}, targets=["openai_chat"])


@pytest.fixture
def ends():
    """How each transaction ended."""
    return []


@pytest.fixture
def till(pkg, ends, caplog):
    @contextmanager
    def transaction(call):
        try:
            yield
        except BaseException:
            ends.append("rollback")
            raise
        ends.append("commit")

    def make(handler, check=None, **options):
        bound = pkg.till.TOOLS["pay"].bind(handler, check=check)
        return pkg.Toolbox(bound, **{"within": transaction} | options).given(key=KEY)

    yield make
    assert not [r for r in caplog.get_records("call") if r.name == "toolbake"]


def pay(*amounts):
    return [("pay", {"amount": amount}) for amount in amounts]


@pytest.fixture
def thread(flow_of):
    """Runs a graph, and gives a function that resumes it. Each yields the open questions."""
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    def start(kind, tools, calls):
        flow = flow_of(kind, calls)
        graph = flow.graph(tools, InMemorySaver())

        def go(given):
            go.state = flow.invoke(graph, given)
            return [each.value for each in go.state.get("__interrupt__", ())]

        def resume(answer):
            questions, resume.state = go(Command(resume=answer)), go.state
            return questions

        questions, resume.state = go({"messages": "Go."}), go.state
        return questions, resume

    return start


@every_graph
@pytest.mark.parametrize("amount", [5, 500])
def test_a_handler_interrupts_and_then_runs_once(till, thread, ends, ran, kind, amount):
    from langgraph.types import interrupt

    def handler(args):
        ran.append((interrupt(f"Which card of {args.key}?"), interrupt("Which day?")))

    questions, resume = thread(kind, till(handler), pay(amount))
    if amount > 100:
        assert questions[0]["action_requests"][0]["args"] == {"amount": 500}
        questions = resume({"decisions": [{"type": "approve"}]})
    assert questions == ["Which card of [redacted]?"]
    assert resume("visa") == ["Which day?"]
    assert resume("Monday") == []
    assert (ran, ends) == ([("visa", "Monday")], ["rollback", "rollback", "commit"])


def test_in_one_node_each_handler_gets_its_own_answer(till, thread, ran):
    from langgraph.types import interrupt

    def handler(args):
        ran.append((args.amount, interrupt(args.amount)))

    questions, resume = thread(OneNode, till(handler), pay(1, 2, 500))
    assert (questions, resume("one")) == ([1], [2])
    [approval] = resume(True)  # for the handler, and not for the call that waits
    assert approval["action_requests"][0]["args"] == {"amount": 500}
    assert (resume(True), resume("three")) == ([500], [])
    assert ran == [(1, "one"), (2, True), (500, "three")]


def test_an_interrupt_repeats_no_write_also_without_ask_approval(till, thread, ran):
    from langgraph.graph import MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode
    from langgraph.types import interrupt

    class Plain(LangGraph):
        def graph(self, tools, saver):
            calls = [{"name": n, "args": a, "id": str(a)} for n, a in pay(1, 2)]
            turn = {"role": "assistant", "content": "", "tool_calls": calls}
            graph = StateGraph(MessagesState).add_node(
                "model", lambda s: {"messages": turn}
            )
            graph.add_node(ToolNode(self.module.tools(tools))).add_edge(
                "model", "tools"
            )
            return graph.set_entry_point("model").compile(checkpointer=saver)

    def handler(args):
        ran.append(args.amount if args.amount == 1 else interrupt("Sure?"))

    _, resume = thread(Plain, till(handler), [])
    assert (resume("yes"), ran) == ([], [1, "yes"])


@every_graph
@pytest.mark.parametrize("place", ["check", "around", "within"])
def test_a_hook_can_interrupt(till, thread, ran, kind, place):
    from langgraph.types import interrupt

    @contextmanager
    def within(call):
        yield interrupt("Sure?")

    hooks = {
        "check": lambda args: interrupt("Sure?"),
        "around": lambda call, proceed: interrupt("Sure?") and proceed(),
        "within": within,
    }
    questions, resume = thread(kind, till(ran.append, **{place: hooks[place]}), pay(5))
    assert (questions, ran) == (["Sure?"], [])
    assert (resume(True), len(ran)) == ([], 1)


@every_graph
def test_a_tool_exception_is_told_without_the_hosts_values(till, thread, ends, kind):
    from langchain_core.tools import ToolException

    def handler(args):
        raise ToolException(f"{args.key} is out of funds")

    told = thread(kind, till(handler), pay(5))[1].state["messages"][-2]
    assert (told.status, told.content) == ("error", "[redacted] is out of funds")
    assert ends == ["rollback"]


@pytest.mark.parametrize("text", ["Paid.", None])
def test_a_returned_command_commits_and_updates_the_state(till, flow_of, ends, text):
    from langchain.agents import AgentState, create_agent
    from langchain_core.messages import ToolMessage
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    from tests.integrations.frameworks import chat_openai

    class State(AgentState):
        paid: int

    def handler(args):
        told = {"messages": [ToolMessage(text, tool_call_id="")]} if text else {}
        return Command(update={"paid": args.amount, **told})

    flow = flow_of(LangGraph, pay(5))
    agent = create_agent(
        chat_openai(flow.url, "openai_chat"),
        flow.module.tools(till(handler), ask_approval=True),
        state_schema=State,
        checkpointer=InMemorySaver(),
    )
    assert agent.invoke({"messages": "Go."}, flow.config)["paid"] == 5
    assert (flow.seen[-1].results[0].content, ends) == (text or "Done.", ["commit"])


@pytest.mark.parametrize("raises", [True, False])
def test_a_command_reaches_the_parent_graph(till, thread, raises):
    from langgraph.errors import ParentCommand
    from langgraph.graph import MessagesState, StateGraph
    from langgraph.types import Command

    class Nested(LangGraph):
        def graph(self, tools, saver):
            outer = StateGraph(MessagesState).add_node(
                "agent", super().graph(tools, None)
            )
            outer.add_node("clerk", lambda state: {"messages": "A clerk here."})
            return outer.set_entry_point("agent").compile(checkpointer=saver)

    def handler(args):
        command = Command(goto="clerk", graph=Command.PARENT)
        if raises:
            raise ParentCommand(command)
        return command

    state = thread(Nested, till(handler), pay(5))[1].state
    assert state["messages"][-1].content == "A clerk here."


def test_a_tripwire_ends_a_run_of_the_agents_sdk(till, flow_of, ends):
    import agents

    def handler(args):
        guardrail = agents.ToolInputGuardrail(lambda data: None)
        output = agents.ToolGuardrailFunctionOutput.raise_exception()
        raise agents.ToolInputGuardrailTripwireTriggered(guardrail, output)

    with pytest.raises(agents.ToolInputGuardrailTripwireTriggered):
        flow_of(OpenAIAgents, pay(5)).start(till(handler))
    assert ends == ["rollback"]
