"""Lists the documents of each word."""

import functions
import howdah


def index(job: howdah.Job) -> howdah.Plan:
    return job.lines().map(functions.postings).reduce(functions.posting_list).write()


if __name__ == "__main__":
    howdah.main(index)
