"""Counts each word."""

import functions
import howdah


def wordcount(job: howdah.Job) -> howdah.Plan:
    return job.lines().map(functions.words).sum().write()


if __name__ == "__main__":
    howdah.main(wordcount)
