"""Compiles a spec in memory, to find its errors and its cost before it is written."""

from ...backends.provider_json.envelopes import entry, tokens
from ...backends.python.naming import RESERVED_CLASSES
from ...config import Config
from ...diagnostics import Diagnostic
from ...lower.targets import resolve_targets
from ...lower.toolset import Lowerer, target_diagnostics
from ...pipeline.project import final_diagnostics
from ...spec.files import SpecFolder
from ...spec.toolset import load_toolset

_TO_LOWER = "To lower it, use --tool, --tag, --max-depth or --max-description."


class TrialBuild:
    """`file` is the spec's path below the specs folder."""

    def __init__(self, config: Config, file: str) -> None:
        self._config, self._file = config, file
        self.cost = ""  # a line about the last text that was checked

    def check(self, text: str) -> list[Diagnostic]:
        """What a build would say if the file held `text`. It may refer to the other specs."""
        specs, on_disk = self._config.specs, SpecFolder(self._config.specs)

        def read(file: str) -> bytes:
            return text.encode() if file == self._file else on_disk.read(file)

        folder = SpecFolder(specs, [*on_disk.paths, self._file], read)
        loaded = load_toolset(folder, self._file, RESERVED_CLASSES)
        del folder  # its parsed YAML is large
        diagnostics, self.cost = list(loaded.diagnostics), ""
        if toolset := loaded.toolset:
            lowerer = Lowerer(toolset)
            for target in resolve_targets(self._config.targets):
                lowered = lowerer.tools(target)
                diagnostics += target_diagnostics(toolset, target, lowered)
                if (
                    not self.cost
                ):  # the other targets differ little, and counting is slow
                    pairs = zip(toolset.tools, lowered, strict=True)
                    count = sum(tokens(entry(*pair, target.endpoint)) for pair in pairs)
                    self.cost = self._cost_line(count, target.endpoint.name)
        return final_diagnostics(self._config, diagnostics)

    def _cost_line(self, count: int, target: str) -> str:
        line = f"Cost: about {count:,} tokens in each request to {target}."
        return f"{line} {_TO_LOWER}" if count > self._config.token_budget else line
