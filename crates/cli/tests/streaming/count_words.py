"""A word count as a Luigi JobTask."""

import os
from collections.abc import Iterable, Iterator

import luigi
from luigi.contrib import hadoop, hdfs


class Poem(luigi.ExternalTask):
    def output(self) -> hdfs.HdfsTarget:
        return hdfs.HdfsTarget(os.path.abspath("poem.txt"))


class CountWords(hadoop.JobTask):
    n_reduce_tasks = 3

    def requires(self) -> Poem:
        return Poem()

    def output(self) -> hdfs.HdfsTarget:
        return hdfs.HdfsTarget(os.path.abspath("counts"))

    def mapper(self, line: str) -> Iterator[tuple[str, int]]:
        for word in line.split():
            yield word, 1

    def reducer(self, word: str, counts: Iterable[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    combiner = reducer
