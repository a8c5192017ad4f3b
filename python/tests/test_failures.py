"""A failure is told in the user's terms, and leaves nothing behind."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import howdah
import pytest
from helpers import text_of

NUMBERS = """
    def parse(line):
        print("parsing", line)
        yield "total", int(line)

    def define(job):
        return job.lines().map(parse).sum().write()
"""


def run_howdah(*args, typed=""):
    return subprocess.run(["howdah", *args], input=typed, capture_output=True, text=True, check=False)


def test_an_exception_shows_the_users_frames_and_the_line_of_input(script):
    Path("in.txt").write_text("1\n" * 70_000 + "noon\n2\n")
    failed = script(NUMBERS).run("-D", "howdah.report=report.json", "in.txt", "out")
    assert failed.returncode == 1 and not Path("out").exists()
    assert re.search(r"in\.txt.* line 70001\b", failed.stderr), failed.stderr
    assert 'yield "total", int(line)' in failed.stderr and "ValueError" in failed.stderr
    assert set(re.findall(r'File ".*/(.*)", line', failed.stderr)) == {"job.py"}
    assert "WARN" not in failed.stderr
    assert json.loads(Path("report.json").read_text())["failure"]["kind"] == "user_code"


def test_a_replay_stops_in_pdb_at_the_exception(script):
    Path("in").write_text("1\nnoon\n")
    replay = re.search(r"howdah job (-replay \S+ \S+)", script(NUMBERS).run("in", "out").stderr)[1].split()
    replayed = run_howdah("job", "-D", "howdah.python.pdb=true", *replay, typed="p line.upper()\ncontinue\n")
    assert replayed.returncode != 0 and "(Pdb) 'NOON'" in replayed.stdout


def test_a_replay_shows_what_is_printed(script):
    Path("in").write_text("1\nnoon\n")
    replay = re.search(r"howdah job (-replay \S+ \S+)", script(NUMBERS).run("in", "out").stderr)[1].split()
    replayed = run_howdah("job", *replay)
    assert replayed.returncode != 0 and "parsing noon" in replayed.stderr and "ValueError" in replayed.stderr


def test_a_reducers_exception_names_the_key():
    def divide(key, values):
        yield key, 1 / (key[1] - 5000)

    def define(job):
        return job.generate(1, lambda _: [(("day", day), None) for day in range(9000)]).reduce(divide).collect()

    with pytest.raises(howdah.JobError, match=r"reducing key .day.{1,2}5000.*ZeroDivisionError"):
        howdah.run(define)


def test_what_is_printed_goes_to_the_log(script):
    Path("in").write_text("1\n2\n")
    done = script(NUMBERS.replace("yield", "__import__('os').system('echo child'); yield")).run("in", "out")
    assert (done.returncode, done.stdout, text_of("out")) == (0, "", "total\t3\n")
    logs = run_howdah("job", "-logs", re.search(r"job_\w+", done.stderr)[0]).stdout
    assert "parsing 1\nchild\nparsing 2\nchild\n" in logs


def test_a_record_that_is_set_aside_leaves_no_pairs():
    def define(job):
        counted = job.counter("Words", "Counted")

        def numbers(line):
            for word in line.split():
                yield int(word), None
            counted.add()

        return job.lines().map(numbers).shuffle().write()

    output = howdah.test(define).set("howdah.bad-records.max", 2).run("1 2\n3 x\ny\n4")
    assert output.text == "1\n2\n4\n" and output.counter("Words", "Counted") == 2
    rejects = [json.loads(line) for line in output.rejects]
    assert [(reject["line"], reject["record"]) for reject in rejects] == [(2, "3 x"), (3, "y")]
    assert rejects[0]["cause"].startswith("ValueError")


@pytest.mark.parametrize(
    ("mapper", "message"),
    [
        (lambda line: (line, 1), r"must yield \(key, value\) tuples or return a list of them"),
        (lambda line: 5, "but returned 5"),
        (lambda line: line.split(), r"expected a \(key, value\) tuple, but got 'ab'"),
        (lambda line: [(line, threading.Lock())], "cannot pickle"),
        (lambda line: os._exit(3), "has exited with the status 3"),
        (lambda line: sys.exit(0), "SystemExit"),
        (lambda line: __import__("ctypes").string_at(0), r"(?s)has crashed.*SIGSEGV.*in <lambda>"),
        (lambda line: os.kill(os.getpid(), signal.SIGKILL), "killed by SIGKILL, most likely for lack of memory"),
        (lambda line: bytearray(2**60), "MemoryError"),
    ],
)
def test_a_mappers_mistake_is_named(mapper, message):
    with pytest.raises(howdah.JobError, match=message):
        howdah.test(lambda job: job.lines().map(mapper).write()).run("ab")


def test_a_task_that_hangs_times_out():
    test = howdah.test(lambda job: job.lines().map(lambda _: time.sleep(600)).write())
    with pytest.raises(howdah.JobError, match=r"(?i)timed out|no progress"):
        test.set("mapreduce.task.timeout", 1500).set("mapreduce.map.maxattempts", 1).run("a")


def uses_a_lock(job):
    lock = threading.Lock()
    return job.lines().map(lambda line: [(line, lock.locked())]).write()


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (lambda job: job.lines().map(str.split), "must return its plan"),
        (lambda job: job.lines().map(lambda line: [(line, job.conf["x"])]).write(), "uses the job itself"),
        (lambda job: job.conf["day"], "-D day=VALUE"),
        (lambda job: job.operands("A B C"), "A B C"),
        (uses_a_lock, "cannot be sent to its workers"),
    ],
)
def test_a_definitions_mistake_is_named(define, message):
    with pytest.raises(howdah.UsageError, match=message):
        howdah.test(define).run("a")


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [((), 2, "IN"), (("absent", "out"), 1, "absent"), (("job.py", "tmp"), 1, "already exists")],
)
def test_a_wrong_command_line_is_refused(script, args, code, message):
    refused = script(NUMBERS).run(*args)
    assert refused.returncode == code and message in refused.stderr and "Traceback" not in refused.stderr


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)]
)
def test_a_signal_stops_everything_and_leaves_nothing(script, send, number):
    Path("in").write_text("a\n")
    text = f"""
        import os, subprocess

        def forever(line):
            child = subprocess.Popen(["sleep", "600"])
            with open({os.path.abspath("pids")!r}, "w") as file:
                print(os.getpid(), os.getppid(), child.pid, file=file)
            while True:
                pass

        def define(job):
            return job.lines().map(forever).sum().write()
    """
    # A test run in the background inherits an ignored SIGINT.
    options = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with script(text).start("in", "out", **options) as job:
        wait_until(lambda: Path("pids").exists() and Path("pids").read_text().endswith("\n"))
        send(job.pid, number)
        _, log = job.communicate()
    assert job.returncode == -number and "Traceback" not in log
    wait_until(lambda: not any(map(is_running, Path("pids").read_text().split())))
    assert sorted(os.listdir()) == ["home", "in", "job.py", "pids", "tmp"]
    assert [path for path in Path("tmp").rglob("*") if path.is_file()] == []
    assert os.listdir("home/python") == []
    assert "KILLED" in run_howdah("job", "-list", "all").stdout


def test_a_python_of_another_version_is_named():
    Path("other").mkdir()
    Path("other/sitecustomize.py").write_text("import sys\nsys.version_info = (3, 2)")
    Path("python").write_text(f'#!/bin/sh\nPYTHONPATH={os.path.abspath("other")} exec {sys.executable} "$@"')
    Path("python").chmod(0o755)
    test = howdah.test(lambda job: job.lines().map(lambda line: [(line, 1)]).write())
    with pytest.raises(howdah.JobError, match=r"(?s)needs Python 3\.\d+, but on .*python is Python 3\.2.*-archives"):
        test.set("howdah.python", os.path.abspath("python")).run("a")
