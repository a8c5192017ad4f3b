"""`graphs_duckdb.py components|pagerank EDGES OUT`: the loops of `bench/jobs`, on DuckDB's tables in memory."""

import argparse

import duckdb
from duckdb import DuckDBPyConnection as Connection

ROUNDS = 10
FIRST_RANK = 1_000_000


def components(db: Connection) -> str:
    """In each round, the nodes whose label has just changed offer it to their neighbours."""
    # The sort pays for itself. Of no order, this one and the order of targets, this one was fastest.
    both_ways = "FROM edges UNION ALL SELECT target, source FROM edges"
    db.execute(f"CREATE OR REPLACE TABLE edges AS FROM ({both_ways}) ORDER BY source")
    db.execute("CREATE TABLE labels AS SELECT source AS node, source AS label, true AS is_new FROM edges GROUP BY 1")
    while db.execute("SELECT count(*) FROM labels WHERE is_new").fetchall() != [(0,)]:
        db.execute("""
            CREATE OR REPLACE TABLE labels AS
            SELECT node, least(label, offer) AS label, coalesce(offer < label, false) AS is_new
            FROM labels LEFT JOIN (
                SELECT target AS node, min(label) AS offer
                FROM edges JOIN labels ON source = node
                WHERE is_new AND label < target
                GROUP BY 1
            ) USING (node)""")
    return "SELECT node, label FROM labels ORDER BY node"


def pagerank(db: Connection) -> str:
    """Ranks are integers, so that the order of adding cannot change them."""
    # The sort pays for itself. Of no order, this one and the order of sources, this one was fastest.
    db.execute("CREATE OR REPLACE TABLE edges AS FROM edges ORDER BY target")
    db.execute("CREATE TABLE degrees AS SELECT source AS page, count(*) AS degree FROM edges GROUP BY 1")
    db.execute(f"CREATE TABLE ranks AS SELECT page, {FIRST_RANK}::BIGINT AS rank FROM degrees")
    for _ in range(ROUNDS):
        db.execute(f"""
            CREATE OR REPLACE TABLE ranks AS
            SELECT page, ({15 * FIRST_RANK} + 85 * sum(share)::BIGINT) // 100 AS rank
            FROM (
                SELECT target AS page, share
                FROM edges JOIN (SELECT page, rank // degree AS share FROM ranks JOIN degrees USING (page))
                ON source = page
                UNION ALL SELECT page, 0 FROM degrees
            )
            GROUP BY 1""")
    return "SELECT page, rank FROM ranks ORDER BY page"


def main() -> None:
    """Writes the result as tab-separated text."""
    queries = {"components": components, "pagerank": pagerank}
    parser = argparse.ArgumentParser()
    parser.add_argument("query", choices=queries)
    parser.add_argument("source")
    parser.add_argument("target")
    args = parser.parse_args()
    db = duckdb.connect(config={"preserve_insertion_order": False})
    db.execute("SET enable_progress_bar = false")
    options = "columns={'source': 'INTEGER', 'target': 'INTEGER'}, delim='\t', auto_detect=false, header=false"
    db.execute(f"CREATE TABLE edges AS FROM read_csv(?, {options}, quote='', escape='')", [args.source])
    result = queries[args.query](db)
    db.execute(f"COPY ({result}) TO '{args.target}' (FORMAT csv, HEADER false, DELIMITER '\t')")


if __name__ == "__main__":
    main()
