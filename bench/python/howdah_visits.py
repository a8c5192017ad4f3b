"""Cuts each user's requests into visits."""

import functions
import howdah


def visits(job: howdah.Job) -> howdah.Plan:
    return job.lines().map(functions.hits).reduce(functions.visits).write()


if __name__ == "__main__":
    howdah.main(visits)
