"""Counts each word. Usage: `python3 job.py [generic options] IN… OUT`."""

from collections.abc import Iterator

import howdah


def words(line: str) -> Iterator[tuple[str, int]]:
    """The mapper: it runs for each line, on all cores."""
    for word in line.split():
        yield word, 1


def word_count(job: howdah.Job) -> howdah.Plan:
    """The job's definition: it lays out the steps."""
    return job.lines().map(words).sum().write()


if __name__ == "__main__":
    howdah.main(word_count)
