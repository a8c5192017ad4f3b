"""Sorts records by key, with each passing through a mapper and a reducer."""

import functions
import howdah


def sort(job: howdah.Job) -> howdah.Plan:
    return job.lines().map(functions.records).reduce(functions.each_value).write()


if __name__ == "__main__":
    howdah.main(sort)
