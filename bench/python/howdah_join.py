"""Gives each sale its customer's name."""

import functions
import howdah


def join(job: howdah.Job) -> howdah.Plan:
    sales, customers, output = job.operands("SALES CUSTOMERS OUT")
    names = job.lines_of(customers).map(functions.customers)
    return job.lines_of(sales).map(functions.sales).join(names).write_to(output)


if __name__ == "__main__":
    howdah.main(join)
