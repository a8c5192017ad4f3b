"""The three kinds of job jar that users build."""

from collections.abc import Callable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

SERVICES = "META-INF/services/"


def add_classes(jar: ZipFile, classes: Path) -> None:
    """Adds the job's own classes."""
    for file in sorted(classes.rglob("*.class")):
        jar.write(file, file.relative_to(classes))


def thin(path: Path, classes: Path, libraries: list[Path]) -> None:
    """Only the job's classes. Its libraries are named on the command line."""
    with ZipFile(path, "w", ZIP_DEFLATED) as jar:
        add_classes(jar, classes)


def with_lib(path: Path, classes: Path, libraries: list[Path]) -> None:
    """The job's classes, and its libraries in `lib/`."""
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as jar:
        add_classes(jar, classes)
        for library in libraries:
            jar.write(library, f"lib/{library.name}")


def fat(path: Path, classes: Path, libraries: list[Path]) -> None:
    """All classes in one jar. As with Maven's Shade plug-in, the first of a name wins and services are joined."""
    entries: dict[str, bytes] = {}
    for library in libraries:
        with ZipFile(library) as source:
            for name in source.namelist():
                if name.endswith(("/", "module-info.class")):
                    continue
                if name.startswith(SERVICES):
                    entries[name] = entries.get(name, b"") + source.read(name) + b"\n"
                elif not name.startswith("META-INF/"):
                    entries.setdefault(name, source.read(name))
    with ZipFile(path, "w", ZIP_DEFLATED) as jar:
        add_classes(jar, classes)
        for name, content in entries.items():
            jar.writestr(name, content)


#: A system's build has those that its scripts name.
KINDS: dict[str, Callable[[Path, Path, list[Path]], None]] = {
    "thin.jar": thin,
    "with-lib.jar": with_lib,
    "fat.jar": fat,
}
