"""Text files, confined to one folder.

`format: relative-path` has refused ".." and absolute paths before a handler runs. Only the
file system knows where a symbolic link leads, so that is checked here.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from generated import ToolError, files

_LARGEST_FILE = 5_000_000
_OPEN_MODES = {"create": "x", "overwrite": "w", "append": "a"}


@dataclass(frozen=True)
class Files(files.Handlers):
    root: Path

    def read_file(self, args: files.ReadFileArgs) -> str:
        with self._inside(args.path) as path:
            if not path.is_file():
                raise ToolError(f"{args.path} is not a file.", "Use list_files.")
            if path.stat().st_size > _LARGEST_FILE:
                raise ToolError(f"{args.path} is over {_LARGEST_FILE:,} bytes.")
            return path.read_text(encoding="utf-8-sig")

    def write_file(self, args: files.WriteFileArgs) -> files.Written:
        with self._inside(args.path) as path:
            if args.mode == "create" and path.exists():
                raise ToolError(
                    f"{args.path} exists.", "Set mode to overwrite or append."
                )
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(_OPEN_MODES[args.mode], encoding="utf-8") as file:
                return files.Written(characters=file.write(args.content))

    def list_files(self, args: files.ListFilesArgs) -> list[files.Entry]:
        with self._inside(args.path or ".") as folder:
            return [
                files.Entry(name=path.name, kind="folder" if path.is_dir() else "file")
                for path in sorted(folder.iterdir())
            ]

    @contextmanager
    def _inside(self, name: str) -> Iterator[Path]:
        """The real path. Errors name it as the model did, and not where the root is."""
        root = self.root.resolve()
        try:
            path = Path(os.path.realpath(root / name))
            if not path.is_relative_to(root):
                raise ToolError(f"{name} leads out of the working folder.")
            yield path
        except UnicodeDecodeError as error:
            raise ToolError(f"{name} is not UTF-8 text.") from error
        except OSError as error:
            raise ToolError(f"{name}: {error.strerror}.") from error
