"""Compiles a spec in memory, to find its errors and its cost before it is written."""

from ...backends.provider_json.envelopes import entry, tokens
from ...config import Config
from ...diagnostics import Diagnostic
from ...lower.targets import resolve_targets
from ...lower.toolset import Lowerer, target_diagnostics
from ...pipeline.project import final_diagnostics
from ...spec.files import SpecFolder
from ...spec.toolset import load_toolset


class TrialBuild:
    """`file` is the spec's path below the specs folder."""

    def __init__(self, config: Config, file: str) -> None:
        self._config, self._file = config, file
        self._tokens: dict[str, int] = {}

    def check(self, text: str) -> list[Diagnostic]:
        """What a build would say if the file held `text`. It may refer to the other specs."""
        specs, on_disk = self._config.specs, SpecFolder(self._config.specs)

        def read(file: str) -> bytes:
            return text.encode() if file == self._file else on_disk.read(file)

        folder = SpecFolder(specs, [*on_disk.paths, self._file], read)
        loaded = load_toolset(folder, self._file)
        del folder  # its parsed YAML is large
        diagnostics, self._tokens = list(loaded.diagnostics), {}
        if toolset := loaded.toolset:
            lowerer = Lowerer(toolset)
            for target in resolve_targets(self._config.targets):
                lowered = lowerer.tools(target)
                diagnostics += target_diagnostics(toolset, target, lowered)
                pairs = zip(toolset.tools, lowered, strict=True)
                self._tokens[target.endpoint.name] = sum(
                    tokens(entry(*pair, target.endpoint)) for pair in pairs
                )
        return final_diagnostics(self._config, diagnostics)

    def cost(self) -> str:
        """What the tools of the last text that was checked add to each request."""
        listed = ", ".join(f"{name} ~{count:,}" for name, count in self._tokens.items())
        line = f"Cost in tokens: {listed}"
        if min(self._tokens.values(), default=0) > self._config.token_budget:
            line += "\nTo lower it, choose fewer tools, or limit depth and descriptions (see --help)."
        return line if listed else ""
