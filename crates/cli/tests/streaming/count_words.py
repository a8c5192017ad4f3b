"""A word count as a Luigi JobTask."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import luigi
from luigi.contrib import hadoop, hdfs


class Poem(luigi.ExternalTask):
    def output(self) -> hdfs.HdfsTarget:
        return hdfs.HdfsTarget(str(Path("poem.txt").resolve()))


class CountWords(hadoop.JobTask):
    n_reduce_tasks = 3

    def requires(self) -> Poem:
        return Poem()

    def output(self) -> hdfs.HdfsTarget:
        return hdfs.HdfsTarget(str(Path("counts").resolve()))

    def mapper(self, line: str) -> Iterator[tuple[str, int]]:
        for word in line.split():
            yield word, 1

    def reducer(self, word: str, counts: Iterable[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    combiner = reducer
