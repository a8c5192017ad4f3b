"""A job runs from a script, a module, a notebook and a thread, with its own modules."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import howdah
from helpers import collected, text_of

CLASSES = """
    from dataclasses import dataclass

    @dataclass
    class Word:
        text: str

    def shout(_, words):
        for word in words:
            assert isinstance(word, Word)
            yield word.text.upper(), word

    def define(job):
        return job.lines().map(lambda line: [(len(line), Word(line))]).reduce(shout).write()
"""


def test_a_scripts_own_class_is_one_class_in_every_process(script):
    Path("in").write_text("bb\na\n")
    done = script(CLASSES).run("in", "out")
    assert done.returncode == 0, done.stderr
    assert text_of("out") == 'A\t{"text":"a"}\nBB\t{"text":"bb"}\n'


def test_a_script_runs_once_even_without_a_guard():
    Path("in").write_text("a\n")
    define = "lambda job: job.lines().map(lambda line: [(line, 1)]).collect()"
    Path("job.py").write_text(f"import howdah\nprint('start', flush=True)\nhowdah.main({define})\n")
    assert subprocess.check_output([sys.executable, "job.py", "in"], text=True) == "start\na\t1\n"


def test_a_module_of_a_package_runs_here_and_from_its_shipped_copy():
    Path("in").write_text("a\n")
    Path("jobs").mkdir()
    Path("jobs/__init__.py").touch()
    Path("jobs/late.py").write_text("")
    Path("jobs/text.py").write_text("def where(line):\n    from . import late\n    yield line, late.__file__\n")
    main = "import howdah\nfrom .text import where\nhowdah.main(lambda job: job.lines().map(where).write())\n"
    Path("jobs/count.py").write_text(main)
    subprocess.run([sys.executable, "-m", "jobs.count", "in", "here"], check=True)
    assert text_of("here") == f"a\t{os.path.abspath('jobs/late.py')}\n"
    subprocess.run([sys.executable, "-m", "jobs.count", f"-Dhowdah.python={sys.executable}", "in", "copy"], check=True)
    assert text_of("copy").endswith("/jobs/late.py\n") and text_of("copy") != text_of("here")


def test_a_function_opens_files_as_its_script_would(script):
    Path("in").write_text("a\n")
    Path("names.txt").write_text("Ada")
    done = script("define = lambda job: job.lines().map(lambda _: [(open('names.txt').read(), 1)]).write()")
    assert done.run("in", "out").returncode == 0 and text_of("out") == "Ada\t1\n"


def test_jobs_run_from_several_threads_at_once():
    with ThreadPoolExecutor(3) as threads:
        results = threads.map(lambda number: collected([(number, 1)] * 2, howdah.Pairs.sum), range(3))
    assert list(results) == [[(0, 2)], [(1, 2)], [(2, 2)]]


def test_each_worker_is_a_process_that_serves_many_tasks():
    def define(job):
        return job.generate(12, lambda _: [(os.getpid(), 1)]).sum().collect()

    served = dict(howdah.run(define, conf={"howdah.workers": 2}).pairs)
    assert sum(served.values()) == 12 and len(served) <= 2 and os.getpid() not in served


def test_a_notebooks_cells_define_a_job_and_show_in_its_traceback():
    from jupyter_client.manager import start_new_kernel

    Path("in").write_text("1\n2\n")
    cells = [
        "import howdah\nscale = 10\ndef parse(line):\n    yield 'total', scale // int(line)",
        "define = lambda job: job.lines().map(parse).sum().collect()\nprint(howdah.run(define, 'in').pairs)",
        "scale = None\ntry:\n    howdah.run(define, 'in')\nexcept howdah.JobError as error:\n    print(error)",
    ]
    printed = []

    def note(message):
        if message["content"].get("name") == "stdout":
            printed.append(message["content"]["text"])

    kernel, client = start_new_kernel(startup_timeout=120)
    try:
        for cell in cells:
            assert client.execute_interactive(cell, output_hook=note, timeout=120)["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    assert "[('total', 15)]" in "".join(printed)
    assert "yield 'total', scale // int(line)" in "".join(printed)
