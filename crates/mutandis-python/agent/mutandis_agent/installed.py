"""What the interpreter can import from outside the project and its standard library."""

from __future__ import annotations

import json
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .wire import Wire


def describe(wire: Wire, root: str, *own_names: str) -> None:
    """``own_names`` are the project's top-level modules, which a copy's hide if they are installed too."""
    paths = [Path(sys.executable).resolve(), *packages(Path(root), own_names)]
    wire.send(sys.version, *paths)


def packages(root: Path, own_names: tuple[str, ...]) -> Iterator[Path]:
    library, prefix = Path(sysconfig.get_path("stdlib")).resolve(), Path(sys.prefix).resolve()
    for folder in (Path(path).resolve() for path in sys.path[1:]):
        is_installed = folder.name in ("site-packages", "dist-packages")
        is_the_projects = folder.is_relative_to(root) and not folder.is_relative_to(prefix)
        if not is_installed and (is_the_projects or folder.is_relative_to(library)):
            continue
        for entry in sorted(folder.iterdir()) if folder.is_dir() else [folder]:
            origin, is_editable = origin_of(entry)
            if origin and origin.is_relative_to(root) or is_installed and entry.name in own_names:
                continue
            yield from [entry, origin] if origin and is_editable else [entry]


def origin_of(distribution: Path) -> tuple[Path | None, bool]:
    """The folder that it was installed from, and whether it is imported from there."""
    note = distribution / "direct_url.json"
    fields = json.loads(note.read_bytes()) if note.is_file() else {}
    if "dir_info" not in fields:
        return None, False
    return Path(unquote(urlsplit(fields["url"]).path)).resolve(), fields["dir_info"].get("editable", False)
