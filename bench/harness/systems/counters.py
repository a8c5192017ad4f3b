"""Reads each job's counters of records, and its own counters. Many drivers print none, so their logs will not do."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..model import Counters

#: The others describe the engine, or depend on how often it runs the combiner.
RECORD_COUNTERS = {
    "MAP_INPUT_RECORDS": "Map input records",
    "MAP_OUTPUT_RECORDS": "Map output records",
    "REDUCE_INPUT_GROUPS": "Reduce input groups",
    "REDUCE_OUTPUT_RECORDS": "Reduce output records",
}
#: A job's record has a group's name, and Hadoop's log its display name.
TASK_GROUP = {"org.apache.hadoop.mapreduce.TaskCounter", "Map-Reduce Framework"}
ENGINE_GROUPS = {
    "org.apache.hadoop.mapreduce.FileSystemCounter",
    "File System Counters",
    "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter",
    "File Input Format Counters",
    "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter",
    "File Output Format Counters",
    "org.apache.hadoop.mapreduce.JobCounter",
    "Job Counters",
    "Shuffle Errors",
}

#: A job's values, by group and then by counter.
Groups = Mapping[str, Mapping[str, int]]


def label(group: str, counter: str) -> str | None:
    """The name under which a counter is compared, if it is."""
    if group in TASK_GROUP:
        name = RECORD_COUNTERS.get(counter, counter)
        return name if name in RECORD_COUNTERS.values() else None
    return None if group in ENGINE_GROUPS else f"{group}: {counter}"


def comparable(jobs: Iterable[Groups], varying: Sequence[str]) -> Counters:
    """The counters that must be equal. One that is missing reads as zero in Hadoop, so zeros are left out."""
    found = []
    for groups in jobs:
        kept = {}
        for group, counters in groups.items():
            for counter, value in counters.items():
                name = label(group, counter)
                if name and value and name not in varying and group not in varying:
                    kept[name] = value
        found.append(sorted(kept.items()))
    return [dict(job) for job in sorted(found)]


def from_records(home: Path, varying: Sequence[str]) -> Counters:
    """Those of the jobs that are recorded in a `HOWDAH_HOME`."""
    return comparable([json.loads(file.read_text()) for file in home.glob("jobs/*/counters.json")], varying)


def from_task_log(log: Path, varying: Sequence[str]) -> Counters:
    """The sums of what each of Hadoop's tasks logs as it ends."""
    jobs: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for job, listing in re.findall(r"Final Counters for attempt_(\w+)_[mr]_.*\n((?:\t.*\n)+)", log.read_text()):
        group = ""
        for line in listing.splitlines():
            if line.startswith("\t\t"):
                counter, _, value = line.strip().rpartition("=")
                jobs[job][group][counter] += int(value)
            else:
                group = line.strip()
    return comparable(jobs.values(), varying)
