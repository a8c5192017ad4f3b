"""Each test has a directory of its own, which also takes the job records and the temporary files."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOWDAH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.delenv("HADOOP_CONF_DIR", raising=False)


class Script:
    """`job.py`, whose text defines `define`."""

    def __init__(self, text):
        ending = "\nif __name__ == '__main__':\n    howdah.main(define)\n"
        Path("job.py").write_text("import howdah\n" + textwrap.dedent(text) + ending)

    def start(self, *args, **options):
        command = [sys.executable, "job.py", *args]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    def run(self, *args):
        return subprocess.run([sys.executable, "job.py", *args], capture_output=True, text=True, check=False)


@pytest.fixture
def script():
    return Script
