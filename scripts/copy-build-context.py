"""Copies what `docker build` would be sent into a folder: `copy-build-context.py FOLDER`, from the repository's root.

Docker's own library decides what `.dockerignore` lets through, so this needs no container engine.
"""

import shutil
import sys
from pathlib import Path

from docker.utils.build import exclude_paths  # type: ignore[import-untyped, import-not-found, unused-ignore]


def copy_build_context(folder: Path) -> None:
    lines = (line.strip() for line in Path(".dockerignore").read_text().splitlines())
    patterns = [line for line in lines if line and not line.startswith("#")]
    shutil.rmtree(folder, ignore_errors=True)
    for path in map(Path, exclude_paths(".", patterns)):
        if path.is_symlink() or path.is_file():
            (folder / path.parent).mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, folder / path, follow_symlinks=False)


if __name__ == "__main__":
    copy_build_context(Path(sys.argv[1]))
