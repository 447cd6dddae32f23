"""Print a handler skeleton for a toolset, to save as a file of your own:

toolbake stub weather > weather_handlers.py
"""

import argparse

from ..backends.python.stub import stub_source
from ..config import load_config
from ..pipeline.project import find_toolset, load_project, package_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "toolset", metavar="TOOLSET", help="a spec's name, such as weather"
    )
    parser.add_argument(
        "--async", dest="is_async", action="store_true", help="write async methods"
    )


def run(options: argparse.Namespace) -> int:
    config = load_config()
    toolset = find_toolset(load_project(config), options.toolset)
    print(stub_source(toolset, package_path(config), options.is_async), end="")
    return 0
