"""The Rust API's calls for the last, the top few and joins, against DuckDB."""

from dataclasses import replace

from ..context import Bench
from ..model import Case, lead_over
from . import Suite
from .jobs import user_job


def ranking(bench: Bench, title: str, name: str) -> Case:
    """A job that keeps a few of each key's visits."""
    return replace(user_job(bench, title, name, bench.input("visits")), goals=[lead_over("DuckDB", 3)])


def join(bench: Bench, title: str, name: str) -> Case:
    """A job that names each sale's customer."""
    case = user_job(bench, title, name, bench.input("customers", 0.1), bench.input("sales"))
    return replace(case, goals=[lead_over("DuckDB", 1)])


def join_small(bench: Bench) -> Case:
    """Neither contender sorts, so their outputs are sorted before they are compared."""
    case = join(bench, "Join without a shuffle, in any order", "small_join")
    contenders = [replace(each, show=f"{each.show} | LC_ALL=C sort") for each in case.contenders]
    return replace(case, contenders=contenders)


CASES: Suite = {
    "last": lambda bench: ranking(bench, "Each user's latest page", "last"),
    "top": lambda bench: ranking(bench, "Top 10 for each of 5,000 topics", "top"),
    "top-per-user": lambda bench: ranking(bench, "Top 10 for each user, who has about 10", "top_per_user"),
    "typed-join": lambda bench: join(bench, "Join with typed sides", "typed_join"),
    "small-join": join_small,
}
