"""Loops over a graph, built from `bench/jobs`. At the default `--size` it has ten million edges."""

import sys
from pathlib import Path

import numpy as np

from .. import inputs
from ..columns import digits, text
from ..context import OUT, SHOW_FILE, SHOW_PARTS, Bench, defines
from ..model import HOWDAH, Case, Command, Contender, lead_over
from ..options import BENCH
from . import Suite
from .jobs import build

#: How much of `--size` stands for one edge.
BYTES_PER_EDGE = 100
EDGES_PER_NODE = 10
ROWS = 100_000


def write_edges(path: Path, edges: int) -> None:
    """Random edges in no order. Half the nodes form one group, a quarter the next, and so on, and no edge leaves its
    group. Within a group, some nodes are the target of far more edges than others."""
    rng, nodes = np.random.default_rng(18), max(edges // EDGES_PER_NODE, 2)
    names = rng.permutation(nodes)
    with path.open("wb") as file:
        for written in range(0, edges, ROWS):
            sources = rng.integers(nodes, size=min(ROWS, edges - written))
            group_ends = nodes >> np.log2(nodes // (sources + 1)).astype(np.int64)
            group_starts = group_ends // 2
            targets = group_starts + ((group_ends - group_starts) * rng.random(len(sources)) ** 3).astype(np.int64)
            ends = [digits(names[end], 9, padded=False) for end in (sources, targets)]
            file.write(text(ends[0], b"\t", ends[1], b"\n"))


def graph_job(bench: Bench, title: str, name: str) -> Case:
    """The executable and the DuckDB loop of that name."""
    edges = bench.options.size // BYTES_PER_EDGE
    source = inputs.cached(bench.options.directory / "inputs" / f"edges-{edges}.txt", lambda to: write_edges(to, edges))
    command: Command = [build(bench) / name, *defines(*bench.options.properties), source, OUT]
    contenders = [Contender(HOWDAH, command, SHOW_PARTS, syncs=True)]
    if bench.wants("duckdb"):
        script = BENCH / "peers" / "graphs_duckdb.py"
        contenders.append(Contender("DuckDB", [sys.executable, script, name, source, OUT], SHOW_FILE))
    return Case(f"{title}, {edges:,} edges", [source], contenders, [lead_over("DuckDB", 2)])


CASES: Suite = {
    "components": lambda bench: graph_job(bench, "Connected components", "components"),
    "pagerank": lambda bench: graph_job(bench, "PageRank in ten rounds", "pagerank"),
}
