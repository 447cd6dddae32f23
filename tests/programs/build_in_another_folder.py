"""`-C`, before and after a command."""

from pathlib import Path

from command_line import toolbake

toolbake("check", "-C", "services/desk", status=1)
toolbake("-C", "services/desk", "generate")
toolbake("check", "-C", "services/desk")
assert Path("services/desk/generated/health.py").is_file()
