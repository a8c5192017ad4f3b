"""Fetches a system's libraries through the user's `mvn`.

A line of `artifacts.txt` is `GROUP:ARTIFACT:VERSION[:CLASSIFIER]`, and may go on with `without` and the groups that are
left out of its dependencies. Hadoop's own artifacts are always left out, since the command that runs a job has them.
"""

import subprocess
import sys
from pathlib import Path

COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


def dependency(line: str) -> str:
    """The POM's element for one line."""
    coordinates, _, without = line.partition(" without ")
    xml = "<dependency>"
    for tag, value in zip(("groupId", "artifactId", "version", "classifier"), coordinates.split(":"), strict=False):
        xml += f"<{tag}>{value}</{tag}>"
    xml += "<exclusions>"
    for group in ["org.apache.hadoop", *without.split()]:
        xml += f"<exclusion><groupId>{group}</groupId><artifactId>*</artifactId></exclusion>"
    return xml + "</exclusions></dependency>\n"


def fetch(artifacts: Path, directory: Path) -> None:
    """Makes a directory of the listed jars and those that they need at run time."""
    dependencies = ""
    for line in artifacts.read_text().splitlines():
        if line and not line.startswith("#"):
            dependencies += dependency(line)
    directory.mkdir()
    pom = directory / "pom.xml"
    pom.write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>bench</groupId><artifactId>system</artifactId>"
        f"<version>1</version><packaging>pom</packaging><dependencies>\n{dependencies}</dependencies></project>\n"
    )
    command = ["mvn", "--batch-mode", "--quiet", COPY_DEPENDENCIES, "-DincludeScope=runtime", "-DoutputDirectory=."]
    if subprocess.call(command, cwd=directory, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(f"Maven cannot fetch the artifacts of {artifacts}")
    pom.unlink()
