"""`python with_mrjob.py --job JOB -r local --output-dir OUT IN…`: a job on mrjob."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import functions
from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.protocol import RawValueProtocol
from mrjob.step import MRStep

Pairs = Iterator[tuple[Any, Any]]


class Jobs(MRJob):  # type: ignore[misc]
    """All four jobs, since mrjob runs one class of a script."""

    FILES = ("functions.py",)
    OUTPUT_PROTOCOL = RawValueProtocol

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--job")

    def steps(self) -> list[MRStep]:
        if self.options.job == "wordcount":
            return [MRStep(mapper_init=self.start, mapper=self.count, mapper_final=self.flush, reducer=self.total)]
        if self.options.job == "join":
            return [MRStep(mapper_init=self.choose_side, mapper=self.tag, reducer=self.join)]
        return [MRStep(mapper=self.emit, reducer=self.group)]

    # Adding up in the mapper is several times as fast as a combiner, to which every pair goes as a line of JSON.
    def start(self) -> None:
        self.counts: dict[str, int] = defaultdict(int)

    def count(self, _key: None, line: str) -> None:
        counts = self.counts
        for word, one in functions.words(line):
            counts[word] += one

    def flush(self) -> Pairs:
        yield from self.counts.items()

    def total(self, word: str, counts: Iterator[int]) -> Pairs:
        yield None, functions.as_line((word, sum(counts)))

    def choose_side(self) -> None:
        self.is_sale = jobconf_from_env("mapreduce.map.input.file").rpartition("/")[2].startswith("sales")

    def tag(self, _key: None, line: str) -> Pairs:
        mapper = functions.sales if self.is_sale else functions.customers
        for customer, value in mapper(line):
            yield customer, (self.is_sale, value)

    def join(self, customer: str, tagged: Iterator[tuple[bool, object]]) -> Pairs:
        amounts: list[object] = []
        names: list[object] = []
        for is_sale, value in tagged:
            (amounts if is_sale else names).append(value)
        for amount in amounts:
            for name in names:
                yield None, functions.as_line((customer, (amount, name)))

    def emit(self, _key: None, line: str) -> Pairs:
        mapper, _reducer = functions.GROUPING[self.options.job]
        return mapper(line)

    def group(self, key: str, values: Iterator[Any]) -> Pairs:
        _mapper, reducer = functions.GROUPING[self.options.job]
        for pair in reducer(key, values):
            yield None, functions.as_line(pair)


if __name__ == "__main__":
    Jobs.run()
