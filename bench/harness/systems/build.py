"""Builds a system: a cached copy of its directory, with its libraries in `lib/` and its Java compiled into jars."""

import hashlib
import shutil
import subprocess
from pathlib import Path

from .. import hadoop, inputs
from ..context import Bench
from ..options import BENCH
from . import jars, maven

SOURCES = BENCH / "systems"
#: Setting up runs short programs, for which the optimising compiler costs more than it saves.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def fingerprint(files: list[Path]) -> str:
    """Changes whenever the name or the content of one of the files does."""
    state = hashlib.sha1(usedforsecurity=False)
    for file in files:
        state.update(file.name.encode() + file.read_bytes())
    return state.hexdigest()[:10]


def libraries(bench: Bench, system: str) -> Path:
    """The directory of the jars that the system's `artifacts.txt` asks for."""
    artifacts = SOURCES / system / "artifacts.txt"
    directory = bench.options.directory / "systems" / f"{system}-lib-{fingerprint([artifacts])}"
    return inputs.cached(directory, lambda partial: maven.fetch(artifacts, partial))


def compile_jars(bench: Bench, directory: Path) -> None:
    """Compiles the directory's Java, if it has any, and packs it as the directory's scripts expect."""
    generator = directory / "generate.sh"
    if generator.exists():
        subprocess.run([generator], cwd=directory, check=True)
    sources = sorted(directory.rglob("*.java"))
    if not sources:
        return
    classes = directory / "classes"
    javac = [*hadoop.JAVAC, *(f"-J{option}" for option in QUICK_JVM)]
    classpath = f"{hadoop.classpath(bench)}:{directory}/lib/*"
    subprocess.run([*javac, "-cp", classpath, "-d", classes, *sources], check=True)
    users = [*directory.glob("*.sh"), *directory.rglob("plugin.xml")]
    for name, pack in jars.KINDS.items():
        if any(name in user.read_text() for user in users):
            pack(directory / name, classes, sorted((directory / "lib").glob("*.jar")))


def built(bench: Bench, system: str) -> Path:
    """The system's build, made again only when one of its files has changed."""
    source = SOURCES / system

    def make(directory: Path) -> None:
        shutil.copytree(source, directory)
        (directory / "lib").symlink_to(Path("..") / libraries(bench, system).name)
        compile_jars(bench, directory)

    files = sorted(file for file in source.rglob("*") if file.is_file())
    return inputs.cached(bench.options.directory / "systems" / f"{system}-{fingerprint(files)}", make)
