"""Files that are wrong get an error that names them, and never take much memory."""

import json
import random
import struct
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from common import refusal, run, streaming
from reading import write_numbers

#: Any larger allocation fails.
CAPPED = ("prlimit", f"--data={400 << 20}")


def a_wrong_column_is_refused_before_the_start():
    for name in write_numbers(100):
        error = refusal("example", "sum", name, "out", "txet", "n") if name != "n.jsonl" else None
        assert error is None or "no column txet; the columns are n, text" in error and "Running job" not in error, error
    for name in ("n.parquet", "n.orc", "n.avro"):
        error = refusal("example", "sum", name, "out", "n", "text")
        assert "column text: it has the type string" in error and "Running job" not in error, error
    pq.write_table(pa.table({"n": [1] * 999 + [300]}), "wide.parquet", row_group_size=100)
    error = refusal(*streaming("wide.parquet", "out", "howdah.input.columns=n:byte"))
    assert "wide.parquet" in error and " 1000" in error and "column n: 300 does not fit" in error, error


def check_refused(name, content, may_pass=False):
    Path(name).write_bytes(content)
    done = run("fs", "-text", name, prefix=CAPPED)
    assert done.returncode == 1 and name in done.stderr or may_pass and done.returncode == 0, (name, done.stderr)
    assert "panicked" not in done.stderr, done.stderr
    return done.stderr


def a_cut_or_changed_file_never_crashes():
    chance = random.Random(1)
    for name in write_numbers(700)[:3]:
        whole = Path(name).read_bytes()
        for length in (len(whole) - 1, len(whole) // 2, 40):
            check_refused(f"cut-{length}-{name}", whole[:length])
        for _ in range(60):
            # Most of what gives sizes is at the end.
            at = chance.randrange(chance.choice([8, len(whole) - 600]), len(whole) - 4)
            changed = whole[:at] + chance.choice([b"\xff\xff\xff\x7f", chance.randbytes(4)]) + whole[at + 4 :]
            check_refused(f"changed-{at}-{name}", changed, may_pass=True)


def avro_long(number):
    rest, encoded = number * 2, b""
    while rest > 127:
        rest, encoded = rest >> 7, encoded + bytes([rest & 127 | 128])
    return encoded + bytes([rest])


def avro_file(field_type, count, block, claimed=None):
    text = f'{{"type":"record","name":"r","fields":[{{"name":"f","type":{field_type}}}]}}'.encode()
    header = b"Obj\1\2\x16avro.schema" + avro_long(len(text)) + text + b"\0" + b"s" * 16
    return header + avro_long(count) + avro_long(claimed or len(block)) + block + b"s" * 16


def absurd_claims_are_refused():
    nulls = json.dumps({"type": "array", "items": "null"})
    deep = '{"type":"array","items":' * 10_000 + '"int"' + "}" * 10_000
    check_refused("block.avro", avro_file('"int"', 1, b"\2", claimed=2**50))
    check_refused("rows.avro", avro_file('"int"', 2**50, b"\2"))
    check_refused("string.avro", avro_file('"string"', 1, avro_long(2**40)))
    check_refused("items.avro", avro_file(nulls, 1, avro_long(2**40) + b"\0"))
    check_refused("deep.avro", avro_file(deep, 0, b""))

    check_refused("footer.parquet", b"PAR1\0\0" + struct.pack("<I", 2**31 - 1) + b"PAR1")
    two_billion_columns = b"\x15\x02\x19\xfc\xff\xff\xff\xff\x07"
    check_refused("list.parquet", b"PAR1" + two_billion_columns + struct.pack("<I", 9) + b"PAR1")
    kind = pa.int8()
    for _ in range(500):
        kind = pa.struct([("s", kind)])
    pq.write_table(pa.table({"f": pa.array([None], kind)}), "made", store_schema=False)
    assert "deep" in check_refused("deep.parquet", Path("made").read_bytes())

    Path("deep.jsonl").write_text('{"f":' + "[" * 100_000 + "]" * 100_000 + "}\n")
    error = refusal(*streaming("deep.jsonl", "out", "howdah.input.columns=f"))
    assert "deep" in error.replace("deep.jsonl", "") and "line 1" in error, error
