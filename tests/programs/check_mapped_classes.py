"""`check` fails once a class has stopped fitting the type that it is mapped to."""

import json

from command_line import edit, toolbake

toolbake("check")
edit("domain.py", 'PAID = "paid"', "")
found = json.loads(toolbake("check", "--format", "json", status=1).stdout)
assert "mapped-class-mismatch" in [one["id"] for one in found["diagnostics"]]
