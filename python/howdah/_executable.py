"""Finding the `howdah` executable that was installed with this package."""

from __future__ import annotations

import os


def find_executable() -> str:
    """Its path. `HOWDAH_EXECUTABLE` names another."""
    named = os.environ.get("HOWDAH_EXECUTABLE")
    if named:
        return named
    # These are the usual layouts: PREFIX/lib/pythonX.Y/site-packages, and `pip install --target`.
    packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    for prefix in (packages, os.path.join(packages, "..", "..", "..")):
        path = os.path.normpath(os.path.join(prefix, "bin", "howdah"))
        if os.path.isfile(path):
            return path
    return _search()


def _search() -> str:
    """The slow way, whose imports would delay every job."""
    import shutil
    from importlib import metadata

    for distribution in metadata.distributions(name="howdah"):
        for file in distribution.files or []:
            if file.name == "howdah" and os.path.isfile(file.locate()):
                return str(file.locate())
    found = shutil.which("howdah")
    if found is None:
        raise FileNotFoundError("cannot find the howdah executable: install howdah again, or set HOWDAH_EXECUTABLE")
    return found
