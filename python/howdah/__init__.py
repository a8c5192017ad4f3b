"""Write MapReduce jobs in Python, and run them on one machine or on Hadoop.

This is a whole word count. It takes Hadoop's generic options, and then ``IN… OUT``::

    import howdah

    def words(line):
        for word in line.split():
            yield word, 1

    def word_count(job):
        return job.lines().map(words).sum().write()

    if __name__ == "__main__":
        howdah.main(word_count)

``word_count`` is the job's *definition*. It is called once, and lays out the steps. The functions that it names are
pickled with all that they refer to, and run in one Python process for each core.

Keys are None, ints, floats, strings, bytes, dates, datetimes and tuples of those, and sort by value. A value is any object that
can be pickled.
"""

from ._flow import Dataset, Output, Pairs, Plan, Source, Until
from ._job import Configuration, Job
from ._run import JobError, Result, main, run
from ._tasks import Counter, Desc, Records, Side, UsageError, progress
from ._testing import Test, TestOutput, test

__all__ = [
    "Configuration",
    "Counter",
    "Dataset",
    "Desc",
    "Job",
    "JobError",
    "Output",
    "Pairs",
    "Plan",
    "Records",
    "Result",
    "Side",
    "Source",
    "Test",
    "TestOutput",
    "Until",
    "UsageError",
    "main",
    "progress",
    "run",
    "test",
]
