"""Runs the chosen suites, prints their tables and saves them under `results/`."""

import importlib
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from . import chart, report
from .context import Bench
from .measure import faults, measure
from .model import HOWDAH, Case
from .options import ROOT, Options, parse
from .suites import Suite


def build() -> Path:
    """Builds the release executable."""
    target = ROOT / "target"
    subprocess.run(["cargo", "build", "--release", "--locked", "--target-dir", target], cwd=ROOT, check=True)
    return target / "release" / "howdah"


def isolate(scratch: Path) -> None:
    """Sets the environment of every contender, so that the user's own settings and job records play no part."""
    for name in ("PYTHONUNBUFFERED", "PYTHONPATH", "SPARK_HOME"):
        os.environ.pop(name, None)
    # Without a directory of its own, howdah would find the configuration of a Hadoop that is installed here.
    (scratch / "no-site").mkdir()
    os.environ["HADOOP_CONF_DIR"] = str(scratch / "no-site")
    os.environ.update(LC_ALL="C", HOWDAH_HOME=str(scratch / "home"), SPARK_LOCAL_IP="127.0.0.1")
    os.environ["PYSPARK_PYTHON"] = os.environ["PYSPARK_DRIVER_PYTHON"] = sys.executable


def with_baseline(bench: Bench, case: Case) -> Case:
    """Has `--baseline` run each command that the case gives to howdah's executable."""
    baseline = bench.options.baseline
    contenders = []
    for contender in case.contenders:
        contenders.append(contender)
        if baseline and bench.howdah in contender.command:
            name = "Baseline" if contender.name == HOWDAH else f"{contender.name}, baseline"
            command = [baseline if word == bench.howdah else word for word in contender.command]
            # The other build may not sync its output, so the harness does.
            contenders.append(replace(contender, name=name, command=command, syncs=False))
    return replace(case, contenders=contenders)


def run_suite(options: Options, howdah: Path, suite: Suite) -> list[report.Row]:
    """Measures the suite's cases."""
    with ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="scratch-", dir=options.directory)))
        isolate(scratch)
        bench = Bench(options, howdah, scratch, cleanup)
        cases = (define(bench) for name, define in suite.items() if not options.only or name in options.only)
        rows = []
        for defined in cases:
            case = with_baseline(bench, defined)
            rows.append(report.Row(case, measure(bench, case)))
        return rows


def main() -> None:
    """Exits with an error if a program failed, or outputs or counters differ. A missed goal is only reported."""
    options = parse()
    suites: dict[str, Suite] = {
        name: importlib.import_module(f"harness.suites.{name}").CASES for name in options.suites
    }
    known = dict.fromkeys(name for suite in suites.values() for name in suite)
    if unknown := [name for name in options.only if name not in known]:
        sys.exit(f"no workload is called {unknown[0]}; choose from {', '.join(known)}")
    howdah = options.howdah or build()
    results = options.directory / "results"
    results.mkdir(exist_ok=True)
    print(f"{report.machine()}; median of {options.runs} runs\n")
    found = []
    for name, suite in suites.items():
        if rows := run_suite(options, howdah, suite):
            tables = report.markdown(name, rows)
            print(tables, flush=True)
            for suffix, content in (("md", tables), ("json", report.as_json(rows)), ("svg", chart.svg(rows))):
                (results / f"{name}.{suffix}").write_text(content)
            found += [fault for row in rows for fault in faults(row.case, dict(row.results))]
    print(f"Tables, JSON and charts are in {results}", file=sys.stderr)
    if found:
        sys.exit("\n".join(found))


main()
