"""Runs the job on the real engine, in a temporary directory."""

import howdah
from job import word_count


def test_counts_each_word() -> None:
    output = howdah.test(word_count).run("to be or\nnot to be")
    assert output.text == "be\t2\nnot\t1\nor\t1\nto\t2\n"
