"""Compiles a spec in memory, to find its errors and its cost before it is written."""

from itertools import product

from ...backends.envelopes import entry, tokens_before_search
from ...backends.python.naming import RESERVED_CLASSES
from ...config import Config
from ...diagnostics import Diagnostic
from ...lower.targets import resolve_targets
from ...lower.toolset import Lowerer, tool_diagnostics
from ...pipeline import handover
from ...pipeline.project import final_diagnostics
from ...spec.files import SpecFolder
from ...spec.toolset import LoadedToolset, load_toolset

_TO_LOWER = (
    "To lower it, use --tool, --tag, --max-depth or --max-description, "
    "or offer the tools with Toolbox.searchable or serve --search."
)


class TrialBuild:
    """`file` is the spec's path below the specs folder."""

    def __init__(self, config: Config, file: str) -> None:
        self._config, self._file = config, file
        self.cost = ""  # a line about the last text that was checked
        self._last: tuple[bytes, handover.Handover] | None = None

    def check(self, text: str) -> list[Diagnostic]:
        """What a build would say if the file held `text`. It may refer to the other specs."""
        self._last = None
        loaded = self._load(text)
        diagnostics, self.cost = list(loaded.diagnostics), ""
        targets = resolve_targets(self._config.targets)
        if (toolset := loaded.toolset) and targets:
            lowerer, count, kept = Lowerer(toolset), 0, handover.Handover(loaded, {})
            self._last = text.encode(), kept
            for tool, target in product(toolset.tools, targets):
                lowered = lowerer.tool(tool, target)
                kept.lowered[tool.name, target.endpoint.name] = lowered
                diagnostics += tool_diagnostics(toolset, target, tool, lowered)
                if target is targets[0]:  # the others differ little
                    sent = entry(tool, lowered, target.endpoint)
                    count += tokens_before_search(sent, lowered)
            name = targets[0].endpoint.name
            self.cost = f"Cost: about {count:,} tokens in each request to {name}."
            if count > self._config.token_budget:
                self.cost += f" {_TO_LOWER}"
        return final_diagnostics(self._config, diagnostics)

    def hand_over(self) -> None:
        """Spare the next build the work that was done on the last text."""
        if self._last:
            handover.leave(self._config, self._file, *self._last)

    def _load(self, text: str) -> LoadedToolset:
        on_disk = SpecFolder(self._config.specs)

        def read(file: str) -> bytes:
            return text.encode() if file == self._file else on_disk.read(file)

        folder = SpecFolder(self._config.specs, [*on_disk.paths, self._file], read)
        return load_toolset(folder, self._file, RESERVED_CLASSES)
