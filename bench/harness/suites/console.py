"""The console under load. A page's time is that of the request behind it, made by curl; memory is the console's."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .. import inputs
from ..context import OUT, SHOW_FILE, SHOW_STDOUT, Bench, quoted, shell
from ..model import HOWDAH, Case, Command, Contender, peak_within, time_within
from . import Suite
from .tiny import kilobyte

RECORDS, FILES, SUBMISSIONS = 5000, 100_000, 50
SMALL = peak_within(100)


@dataclass(frozen=True)
class Console:
    """A running `howdah serve`."""

    site: str
    token: str
    pid: int

    def curl(self, resource: str, *options: str | Path) -> Command:
        """A request that must succeed."""
        authorization = f"Authorization: Bearer {self.token}"
        return ["curl", "-sS", "--noproxy", "*", "--fail", "-H", authorization, *options, f"{self.site}api/{resource}"]


def fill_history(bench: Bench) -> None:
    """Runs one job, and copies its record under other ids."""
    command: Command = [bench.howdah, "example", "wordcount", kilobyte(bench), "first"]
    subprocess.run(command, cwd=bench.scratch, check=True, capture_output=True)
    (record,) = Path(os.environ["HOWDAH_HOME"], "jobs").glob("job_*")
    _, stamp, number = record.name.split("_")
    for earlier in range(int(stamp) - RECORDS + 1, int(stamp)):
        copy = shutil.copytree(record, record.with_name(f"job_{earlier}_{number}"))
        (copy / "job.json").write_text((record / "job.json").read_text().replace(stamp, str(earlier)))


@cache
def start(bench: Bench) -> Console:
    """Starts a console with a long history, which runs until the suite ends."""
    fill_history(bench)
    command: Command = [bench.howdah, "serve", "--port", "0", "--root", bench.options.directory]
    process = subprocess.Popen(command, cwd=bench.scratch, stdout=subprocess.PIPE, text=True)
    bench.cleanup.enter_context(process)
    bench.cleanup.callback(process.terminate)
    assert process.stdout
    site, token = process.stdout.readline().strip().split("#token=")
    return Console(site, token, process.pid)


def page(bench: Bench, title: str, resource: str) -> Case:
    """One request."""
    console = start(bench)
    subject = Contender(HOWDAH, console.curl(resource), SHOW_STDOUT, server=console.pid)
    return Case(title, [], [subject], [time_within(200)], repeat=3)


def directory(bench: Bench) -> Case:
    """The last page of a huge directory."""

    def make(path: Path) -> None:
        path.mkdir()
        for n in range(FILES):
            (path / f"part-{n:06}").touch()

    path = inputs.cached(bench.options.directory / "inputs" / f"empty-{FILES}", make)
    return page(bench, f"A directory of {FILES:,} files", f"files?path={path}&offset={FILES - 100}")


def large_file(bench: Bench) -> Case:
    """A page from the middle of a 10 GB file, which is sparse but for the text there."""
    with (bench.scratch / "large.txt").open("wb") as file:
        file.truncate(10**10)
        middle = file.seek(5 * 10**9)
        file.write(bench.input_of("words", 10**6).read_bytes())
    return page(bench, "The middle of a 10 GB file", f"files/text?path=large.txt&offset={middle}&align=true")


def submissions(bench: Bench) -> Case:
    """From the first request until every job has written its output. It fails if one is lost."""
    console = start(bench)
    request = {
        "program": {"kind": "example", "name": "wordcount"},
        "inputs": [str(kilobyte(bench))],
        "output": "out/@@",
    }
    submit = quoted(*console.curl("runs", "-d", json.dumps(request)))
    wait = f"until [ $(find {OUT} -path '{OUT}/[0-9]*/_SUCCESS' | wc -l) = {SUBMISSIONS} ]; do sleep 0.02; done"
    script = f"mkdir {OUT}; seq {SUBMISSIONS} | xargs -P 0 -I @@ {submit}; timeout 120 {quoted(*shell(wait))}"
    subject = Contender(HOWDAH, shell(script), f"cat {OUT}/*/part-*", server=console.pid)
    return Case(f"{SUBMISSIONS} submissions at once", [], [subject], [SMALL])


def upload(bench: Bench) -> Case:
    """One large upload, which must arrive as a copy would."""
    console, source = start(bench), bench.input("records")
    subject = Contender(HOWDAH, console.curl(f"files/content?path={OUT}", "-T", source), SHOW_FILE, server=console.pid)
    return Case("Upload", [source], [subject, Contender("Copy", ["cp", source, OUT], SHOW_FILE)], [SMALL])


CASES: Suite = {
    "list": lambda bench: page(bench, f"The list of {RECORDS:,} jobs", "jobs?limit=50"),
    "search": lambda bench: page(bench, f"A search of {RECORDS:,} jobs", "jobs?limit=50&search=wordcount+first"),
    "directory": directory,
    "file": large_file,
    "submissions": submissions,
    "upload": upload,
}
