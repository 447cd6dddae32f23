"""Finds one item in a result that was cut."""

import re

from generated import Call, Toolbox, desk

tickets = [{"id": n} for n in range(2000)]
toolbox = Toolbox(desk.TOOLS["tickets"].bind(lambda args: tickets))

(result,) = toolbox.run([Call("tickets", {})])
handle = re.search(r"res_[A-Za-z0-9_-]+", result.content)[0]
arguments = {"handle": handle, "fields": ["id"], "find": "1999"}
assert toolbox.run([Call("read_result", arguments)])[0].content == '[{"id":1999}]'
