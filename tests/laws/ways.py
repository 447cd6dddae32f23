"""Every way in, behind one shape.

`talk` runs a script as one caller. A script is a generator that yields (tool, arguments)
and is sent the text that the model would read. `pause` makes a call that needs approval,
and `resume` answers it from what was saved, which stays as it was.
"""

import asyncio
import json
import sys
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from tests.integrations import pauses
from tests.integrations.frameworks import FRAMEWORKS
from tests.integrations.pauses import Pause
from tests.support.projects import Project
from tests.support.servers import Say, serve


def following(script, content):
    """The script's next call, or None at its end."""
    try:
        return script.send(content)
    except StopIteration:
        return None


class Way:
    is_one_caller = True
    """False if each call is a caller of its own."""

    def __repr__(self):
        return type(self).__name__


class Run(Way):
    is_one_caller = False

    def talk(self, pkg, tools, script):
        content = None
        while call := following(script, content):
            content = self.answer(tools, pkg.Call(*call))

    def answer(self, tools, call):
        return tools.run([call])[0].content


class AsyncRun(Run):
    def answer(self, tools, call):
        return asyncio.run(tools.arun([call]))[0].content


class Command(Run):
    def answer(self, tools, call):
        sys.modules["laws_app"], path = SimpleNamespace(tools=tools), list(sys.path)
        arguments = json.dumps(call.arguments)
        done = Project(Path.cwd()).run("call", "laws_app:tools", call.name, arguments)
        del sys.modules["laws_app"]
        sys.path[:] = path
        return (done.out or done.err).strip()


class Conversation(Way):
    def talk(self, pkg, tools, script):
        def say(request):
            call = following(
                script, request.results[0].content if request.results else None
            )
            return pkg.Call(*call) if call else "Done."

        target = pkg.targets.openai_chat
        chat = pkg.Conversation(target, tools, "Go.", max_turns=99)
        self.drive(chat, tools, pkg.testing.Model(target, tools, say))
        return chat.save()

    def drive(self, chat, tools, model):
        chat.run(model.create)

    def pause(self, pkg, tools, call):
        chat = pkg.Conversation(pkg.targets.openai_chat, tools, "Go.", pause=True)
        return self._run(pkg, tools, chat, pkg.Call(*call, "call_0"))

    def resume(self, pkg, tools, call, pause, approved):
        chat = pkg.Conversation.load(pkg.targets.openai_chat, tools, pause.saved)
        chat.decide(chat.approvals[0].id, approved)
        return self._run(pkg, tools, chat, "Done.")

    def _run(self, pkg, tools, chat, turn):
        self.drive(chat, tools, pkg.testing.Model(chat.target, tools, [turn, "Done."]))
        return Pause(chat.save(), [call.arguments for call in chat.approvals])


class AsyncConversation(Conversation):
    def drive(self, chat, tools, model):
        asyncio.run(chat.arun(model.acreate))


class ConversationByHand(Conversation):
    def drive(self, chat, tools, model):
        while not chat.done:
            chat.respond(tools.run(chat.pending))
            if not chat.done:
                chat.receive(model.create(**chat.request()))


class Mcp(Way):
    def __init__(self):
        from mcp.server.request_state import RequestStateSecurity

        self._keys = RequestStateSecurity.ephemeral()

    def _meet(self, pkg, tools, work):
        from mcp import Client

        async def never(context, params):
            raise AssertionError("the test answers by hand")

        async def main():
            mcp = import_module(f"{pkg.__name__}.integrations.mcp")
            server = mcp.server(
                tools, ask_approval=True, request_state_security=self._keys
            )
            async with Client(server, elicitation_callback=never) as client:
                return await work(client)

        return asyncio.run(main())

    def talk(self, pkg, tools, script):
        async def work(client):
            content = None
            while call := following(script, content):
                content = (await client.call_tool(*call)).content[0].text

        self._meet(pkg, tools, work)

    def pause(self, pkg, tools, call, **state):
        def work(client):
            return client.session.call_tool(*call, allow_input_required=True, **state)

        reply = self._meet(pkg, tools, work)
        questions = (getattr(reply, "input_requests", None) or {}).values()
        return Pause(
            reply, [json.loads(q.params.message.partition("\n")[2]) for q in questions]
        )

    def resume(self, pkg, tools, call, pause, approved):
        from mcp import types

        answer = types.ElicitResult(action="accept" if approved else "decline")
        answers = dict.fromkeys(pause.saved.input_requests, answer)
        state = pause.saved.request_state
        return self.pause(
            pkg, tools, call, request_state=state, input_responses=answers
        )


class Framework(Way):
    def __init__(self, flow):
        self._flow, self._name = flow, flow.module_name

    def __repr__(self):
        return self._flow.__name__

    def _module(self, pkg):
        return import_module(f"{pkg.__name__}.integrations.{self._name}")

    def talk(self, pkg, tools, script):
        def model(seen):
            call = following(script, seen.results[0].content if seen.results else None)
            return Say(calls=[call]) if call else Say("Done.")

        function, run = FRAMEWORKS[self._name]
        # On the Responses wire, the harness runs LangChain's async side.
        wire = "openai" if self._flow is pauses.AsyncLangGraph else "openai_chat"
        with serve(model) as server:
            run(getattr(self._module(pkg), function)(tools), server.url, wire)

    @contextmanager
    def _asking(self, pkg, call):
        with serve(
            lambda seen: Say("Done.") if seen.turns else Say(calls=[call])
        ) as server:
            yield self._flow(self._module(pkg), server.url)

    def pause(self, pkg, tools, call):
        with self._asking(pkg, call) as flow:
            return flow.start(tools)

    def resume(self, pkg, tools, call, pause, approved):
        with self._asking(pkg, call) as flow:
            return flow.resume(tools, pause, approved)


class Searched(Way):
    """Another way, with a searchable Toolbox and each call made through `call_tool`."""

    def __init__(self, way):
        self._way, self.is_one_caller = way, way.is_one_caller

    def __repr__(self):
        return f"Searched({self._way})"

    @staticmethod
    def of(way):
        return (SearchedPausing if hasattr(way, "pause") else Searched)(way)

    def talk(self, pkg, tools, script):
        def carrying():
            content = None
            while call := following(script, content):
                content = yield call if call[0] == "read_result" else carried(call)

        return self._way.talk(pkg, tools.searchable(), carrying())


class SearchedPausing(Searched):
    def pause(self, pkg, tools, call):
        return self._way.pause(pkg, tools.searchable(), carried(call))

    def resume(self, pkg, tools, call, pause, approved):
        return self._way.resume(pkg, tools.searchable(), carried(call), pause, approved)


def carried(call):
    return "call_tool", {"name": call[0], "arguments": call[1]}


def own_ways():
    return [
        Run(),
        AsyncRun(),
        Conversation(),
        AsyncConversation(),
        ConversationByHand(),
        Searched.of(Conversation()),
    ]


def all_ways():
    hosts = [Mcp(), *map(Framework, pauses.FLOWS)]
    searched = map(Searched.of, [Run(), ConversationByHand(), *hosts])
    return [*own_ways(), Command(), *hosts, *searched]
