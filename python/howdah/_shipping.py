"""Packing a job's code for the processes that will run it."""

from __future__ import annotations

import io
import linecache
import marshal
import os
import pickle
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any

import cloudpickle

from ._job import Job
from ._tasks import UsageError


def pack(job: Job) -> tuple[dict[str, Any], list[bytes]]:
    """Describes this interpreter, and makes the files that `crates/python/src/code.rs` saves."""
    interpreter = {
        "executable": sys.executable,
        "version": "{}.{}".format(*sys.version_info),
        "path": [os.path.abspath(entry) for entry in sys.path],
    }
    files = [_pickle_functions(job)]
    if job.conf.get("mapreduce.framework.name", "local").strip().lower() != "local" or "howdah.python" in job.conf:
        files.append(_zip_modules())
    return interpreter, files


class _Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    """Notes what a worker needs beside the functions themselves."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.classes: dict[str, type] = {}
        # The text of the script or of a notebook's cells, for tracebacks. A worker may have no file that holds it.
        self.sources: dict[str, Any] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type):
            is_the_scripts = vars(sys.modules["__main__"]).get(value.__name__) is value
            if is_the_scripts:
                self.classes[value.__name__] = value
        elif isinstance(value, CodeType):
            name = value.co_filename
            if lines := linecache.getlines(name):
                self.sources[name] = (0, None, lines, name)
            # cloudpickle would drop the name of the file.
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _pickle_functions(job: Job) -> bytes:
    file = io.BytesIO()
    pickler = _Pickler(file)
    try:
        pickler.dump((job._chains, job._loaders))
    except (TypeError, pickle.PicklingError) as error:
        raise UsageError(
            f"the job's functions use something that cannot be sent to its workers: {error}\n"
            "hint: make it inside map_task, or in a module that the job imports"
        ) from None
    pickler.dump((dict(pickler.classes), dict(pickler.sources), sys.argv[:]))
    return file.getvalue()


def _zip_modules() -> bytes:
    import zipfile

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        for name, path in dict(_files_to_ship()).items():
            archive.write(path, name)
    return file.getvalue()


def _files_to_ship() -> Iterator[tuple[str, str]]:
    """Each file's name in the archive, and its path: howdah, cloudpickle, and all modules that were not installed."""
    import site
    import sysconfig

    # A function may import what lies beside the script only when it runs.
    script = getattr(sys.modules["__main__"], "__file__", None)
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    prefixes = tuple(os.path.join(os.path.realpath(directory), "") for directory in installed)
    home = os.path.dirname(os.path.realpath(script)) if script else os.getcwd()
    if not os.path.join(home, "").startswith(prefixes):
        for entry in os.scandir(home):
            if entry.is_file() and entry.name.endswith(".py"):
                yield entry.name, entry.path
            elif entry.name.isidentifier() and os.path.isfile(os.path.join(entry.path, "__init__.py")):
                yield from _package(entry.name, entry.path)
    for name, module in list(sys.modules.items()):
        path = getattr(module, "__file__", None)
        if name == "__main__" or not isinstance(path, str) or not os.path.isfile(path):
            continue
        if name not in ("howdah", "cloudpickle") and os.path.realpath(path).startswith(prefixes):
            continue
        place = name.replace(".", "/")
        if os.path.basename(path) == "__init__.py":
            yield from _package(place, os.path.dirname(path))
        else:
            yield os.path.join(os.path.dirname(place), os.path.basename(path)), path


def _package(place: str, root: str) -> Iterator[tuple[str, str]]:
    """A package's code. Its data are for `Job.side_file`."""
    for directory, children, names in os.walk(root):
        children[:] = [child for child in children if child.isidentifier()]
        for name in names:
            path = os.path.join(directory, name)
            if name.endswith((".py", ".so")) and os.path.isfile(path):
                yield os.path.join(place, os.path.relpath(path, root)), path
