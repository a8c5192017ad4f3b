"""The cache of input files."""

import shutil
import subprocess
import sys
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .generators import GENERATORS


def remove(path: Path) -> None:
    """Removes a file or a tree, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def cached(path: Path, make: Callable[[Path], object]) -> Path:
    """Has `make` write `path` unless it exists. An interrupted `make` leaves nothing under that name."""
    if not path.exists():
        print(f"Making {path}", file=sys.stderr)
        partial = path.with_name(f"{path.name}.partial")
        path.parent.mkdir(parents=True, exist_ok=True)
        remove(partial)
        make(partial)
        partial.rename(path)
    return path


def generated(directory: Path, name: str, size: int) -> Path:
    """The named generator's lines, up to the first line end at or after `size` bytes."""

    def write(path: Path) -> None:
        with path.open("wb") as file:
            for lines in GENERATORS[name](np.random.default_rng(zlib.crc32(name.encode())), size):
                left = size - file.tell()
                if len(lines) >= left:
                    file.write(lines[: lines.index(b"\n", left - 1) + 1])
                    return
                file.write(lines)

    return cached(directory / f"{name}-{size}.txt", write)


def filtered(source: Path, suffix: str, pipeline: str) -> Path:
    """What a shell pipeline makes of `source`."""

    def write(path: Path) -> None:
        with source.open("rb") as stdin, path.open("wb") as stdout:
            subprocess.run(["bash", "-o", "pipefail", "-c", pipeline], stdin=stdin, stdout=stdout, check=True)

    return cached(source.with_name(source.name + suffix), write)


def pieces(source: Path, count: int) -> Path:
    """A directory of `count` files that share the lines of `source`."""

    def write(path: Path) -> None:
        path.mkdir()
        subprocess.run(["split", "-n", f"l/{count}", "-d", "-a", "5", source, f"{path}/piece-"], check=True)

    return cached(source.with_name(f"{source.stem}-in-{count}"), write)


def warm(path: Path) -> None:
    """Brings a file, or a directory's files, into the page cache."""
    buffer = bytearray(1 << 20)
    for file in path.iterdir() if path.is_dir() else [path]:
        with file.open("rb", buffering=0) as reader:
            while reader.readinto(buffer):
                pass
