"""Values from the host, repair, and what a request returns."""

import copy
import pickle

from generated import Call, InvalidArguments, Target, Toolbox, desk, targets

tool = desk.TOOLS["open_ticket"]
given = {"tenant": "acme", "categories": ["billing", "login"]}


def raised(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except ValueError as error:
        return error
    raise AssertionError("nothing was raised")


args = tool.parse({"category": "login"}, given=given)
assert (args.tenant, args.api_version, args.category) == ("acme", "v2", "login")
assert tool.dump(args) == tool.encode({"category": "login"}) == {"category": "login"}
for forged in ({"category": "sales"}, {"category": "login", "tenant": "acme"}):
    assert isinstance(raised(tool.parse, forged, given=given), InvalidArguments)
assert not isinstance(raised(tool.parse, {"category": "login"}), InvalidArguments)
assert raised(targets.openai.tools, desk)

slip = {"category": "login", "priority": "2"}
assert isinstance(raised(tool.parse, slip, given=given), InvalidArguments)
assert tool.parse(slip, targets.openai_strict, repair=True, given=given).priority == 2


def check(args):
    if args.priority == 9:
        raise ValueError("too urgent")


tools = Toolbox(tool.bind(tool.dump, check=check)).given(**given)
mended, valid, refused = tools.run(
    [
        Call("open_ticket", {"category": "login", "labels": "red"}),
        Call("open_ticket", {"category": "login"}),
        Call("open_ticket", {"category": "login", "priority": 9}),
    ]
)
assert mended.value == {"category": "login", "labels": ["red"]}
[repair] = mended.repairs
assert (repair.path, repair.field, repair.kind) == (("labels",), "labels", "list")
assert repair.message and repair.message in str(repair)
assert valid.repairs == () and refused.status == "invalid"

properties = targets.openai.tools(tools)[0]["parameters"]["properties"]
assert properties["category"]["enum"] == ["billing", "login"]
assert "tenant" not in properties and "api_version" not in properties
properties.clear()
assert targets.openai.tools(tools)[0]["parameters"]["properties"]

call = Call("open_ticket", "{}", "1", targets.openai)
assert isinstance(call.target, Target)
assert copy.deepcopy(call) == pickle.loads(pickle.dumps(call)) == call
