"""Each call gives what plain Python gives."""

import math
import random
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

import howdah
import pytest
from helpers import collected, text_of

RNG = random.Random(4)
PAIRS = [(RNG.randrange(40), RNG.randint(-50, 50)) for _ in range(600)]
GROUPS = sorted({key: [value for other, value in PAIRS if other == key] for key, _ in PAIRS}.items())


def words(line):
    for word in line.split():
        yield word, 1


def for_each_group(function):
    return [(key, function(values)) for key, values in GROUPS]


def spread(function):
    return [(key, value) for key, values in GROUPS for value in function(values)]


CALLS = {
    "shuffle": (lambda pairs: pairs.shuffle(), spread(list)),
    "sort_values": (lambda pairs: pairs.sort_values().shuffle(), spread(sorted)),
    "reduce": (lambda pairs: pairs.reduce(lambda key, values: [(key, list(values))]), for_each_group(list)),
    "reduce, unread": (lambda pairs: pairs.reduce(lambda key, values: [(key, next(values))]), spread(lambda v: v[:1])),
    "sum": (lambda pairs: pairs.sum(), for_each_group(sum)),
    "min": (lambda pairs: pairs.min(), for_each_group(min)),
    "max": (lambda pairs: pairs.max(), for_each_group(max)),
    "fold": (lambda pairs: pairs.fold(lambda total, value: total - value), for_each_group(lambda v: v[0] - sum(v[1:]))),
    "distinct": (lambda pairs: pairs.distinct(), sorted(set(PAIRS))),
    "count": (lambda pairs: pairs.count(), [(None, len(PAIRS))]),
    "count_per_key": (lambda pairs: pairs.count_per_key(), for_each_group(len)),
    "filter": (lambda pairs: pairs.filter(lambda key, value: value > key), [(k, v) for k, v in PAIRS if v > k]),
    "top_by": (
        lambda pairs: pairs.top_by(9, lambda _, value: abs(value)),
        sorted(PAIRS, key=lambda pair: (-abs(pair[1]), pair))[:9],
    ),
    "top_per_key": (
        lambda pairs: pairs.top_per_key(2, lambda _, value: abs(value)),
        spread(lambda values: sorted(values, key=lambda value: (-abs(value), value))[:2]),
    ),
    "first_per_key": (lambda pairs: pairs.first_per_key(lambda _, value: howdah.Desc(value)), for_each_group(max)),
    "last_per_key": (lambda pairs: pairs.last_per_key(lambda _, value: -value), for_each_group(min)),
    "union": (lambda pairs: pairs.union(pairs).sum(), for_each_group(lambda values: 2 * sum(values))),
    "two steps": (
        lambda pairs: pairs.count_per_key().map(lambda pair: [(pair[1], 1)]).sum(),
        sorted(Counter(len(values) for _, values in GROUPS).items()),
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_gives_what_python_gives(name):
    steps, expected = CALLS[name]
    assert collected(PAIRS, steps) == expected


def test_sums_are_exact():
    floats = [RNG.uniform(-1, 1) * 10 ** RNG.randint(-20, 20) for _ in range(500)]
    pairs = [("float", value) for value in floats] + [("int", 2**63 - 1)] * 3 + [("int", 2**90)]
    pairs += [("money", Decimal("0.10")), ("money", Decimal("-0.205")), ("money", 1)]
    pairs += [("tuple", (1, 0.5)), ("tuple", (True, 2))]
    expected = [math.fsum(floats), 3 * (2**63 - 1) + 2**90, Decimal("0.895"), (2, 2.5)]
    assert repr([total for _, total in collected(pairs, howdah.Pairs.sum)]) == repr(expected)


@pytest.mark.parametrize(
    ("values", "message"),
    [(["1"], "a value is a str"), ([(1, 2), (1,)], "different lengths"), ([1.5, Decimal(1)], "a float to a Decimal")],
)
def test_what_cannot_be_added_names_its_key(values, message):
    with pytest.raises(howdah.JobError, match=f"tea.*{message}"):
        collected([("tea", value) for value in values], howdah.Pairs.sum)


@pytest.mark.parametrize("call", [howdah.Pairs.max, howdah.Pairs.distinct, lambda pairs: pairs.sort_values().shuffle()])
def test_values_that_the_engine_cannot_compare_are_refused(call):
    with pytest.raises(howdah.JobError, match="values are compared here"):
        collected([(1, {"a": 1}), (1, {"a": 2})], call)


LEFT, RIGHT = [(2, "b"), (1, "a"), (2, "c")], [(2, "X"), (3, "Y"), (2.0, "Z")]
MATCHES = [(2, ("b", "X")), (2, ("b", "Z")), (2, ("c", "X")), (2, ("c", "Z"))]


@pytest.mark.parametrize(
    ("join", "expected"),
    [
        ("join", MATCHES),
        ("left_join", [(1, ("a", None)), *MATCHES]),
        ("outer_join", [(1, ("a", None)), *MATCHES, (3, (None, "Y"))]),
        ("join_small", MATCHES),
        ("left_join_small", [*MATCHES[:2], (1, ("a", None)), *MATCHES[2:]]),
    ],
)
def test_joins(join, expected):
    def define(job):
        left, right = job.generate(1, lambda _: LEFT), job.generate(1, lambda _: RIGHT)
        return getattr(left, join)(right).collect()

    assert howdah.run(define).pairs == expected


def test_total_order_sorts_across_parts():
    numbers = RNG.sample(range(-2000, 2000), 3000)

    def define(job):
        return job.lines().map(lambda line: [(int(line), None)]).reducers(3).total_order().shuffle().write()

    output = howdah.test(define).run("\n".join(map(str, numbers)))
    assert output.text.split() == [str(number) for number in sorted(numbers)]
    assert len(output.parts) == 3 and all(output.parts)


def test_a_string_goes_to_the_part_that_hadoop_would_choose():
    output = howdah.test(lambda job: job.lines().map(words).reducers(2).sum().write()).run("a b c d")
    # Text.hashCode of one letter is 31 + its code.
    assert output.parts == ["a\t1\nc\t1\n", "b\t1\nd\t1\n"]


@pytest.mark.parametrize(
    "conf",
    [
        {"howdah.workers": 1},
        {"howdah.workers": 5, "mapreduce.input.fileinputformat.split.maxsize": 30_000},
        {"howdah.memory": "32m"},
    ],
)
def test_values_keep_their_input_order_however_the_work_is_divided(conf):
    lines = [f"{min(RNG.randrange(600), 300)} {number}" for number in range(40_000)]
    Path("in").write_text("\n".join(lines))
    expected = defaultdict(list)
    for line in lines:
        key, value = line.split()
        expected[key].append(value)

    def define(job):
        return job.lines().map(lambda line: [tuple(line.split())]).reduce(lambda k, v: [(k, list(v))]).collect()

    assert howdah.run(define, "in", conf=conf).pairs == sorted(expected.items())


def test_whole_tasks_know_their_file_and_keep_state():
    def without_header(lines):
        assert lines.start == 0
        next(lines)
        for line in lines:
            yield howdah.Desc(int(line)), lines.path[-1]

    def first_two(groups):
        for place, (score, files) in zip((1, 2), groups):
            yield place, (score, *files)

    def define(job):
        return job.lines().filter(bool).map_task(without_header).reduce_task(first_two).write()

    assert howdah.test(define).input("score\n5\n\n1").run("score\n70").text == "1\t70\t1\n2\t5\t0\n"


def test_pairs_are_read_in_the_named_format():
    test = howdah.test(lambda job: job.pairs().map(lambda pair: [pair[::-1]]).shuffle().write())
    test.set("mapreduce.job.inputformat.class", "org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat")
    assert test.run("a\t2\nb\t1").text == "1\tb\n2\ta\n"


@pytest.mark.parametrize("stop", ["to or\n", b"\xef\xbb\xbfto\r\nor\r\n", "to or".encode("utf-16")])
def test_a_side_file_a_setting_and_a_counter(stop):
    def define(job):
        unwanted = job.side_file("stop.txt", lambda text: set(text.split()))
        stopped, weight = job.counter("Words", "Stopped"), int(job.conf["weight"])

        def weigh(line):
            for word in line.split():
                if word in unwanted.value:
                    stopped.add()
                else:
                    yield word, weight

        return job.lines().map(weigh).sum().write()

    output = howdah.test(define).file("stop.txt", stop).set("weight", 5).run("to be or\nnot to be")
    assert output.text == "be\t10\nnot\t5\n"
    assert output.counter("Words", "Stopped") == 3
    assert output.counter("org.apache.hadoop.mapreduce.TaskCounter", "MAP_INPUT_RECORDS") == 2


@pytest.mark.parametrize("ends_by", ["counter", "test"])
def test_a_loop_runs_until_its_condition_holds(ends_by):
    def define(job):
        halved = job.counter("Loop", "Halved")

        def halve(name, number):
            halved.add(number > 1)
            yield name, max(number // 2, 1)

        def body(numbers):
            following = numbers.map_pairs(halve).shuffle().then()
            if ends_by == "counter":
                return following, howdah.Until.zero(halved)
            return following, howdah.Until.all(following, lambda _, number: number == 1)

        return job.generate(1, lambda _: [("a", 16), ("b", 2)]).repeat_until(9, body).collect()

    result = howdah.run(define)
    assert result.pairs == [("a", 1), ("b", 1)]
    assert result.counter("Loop", "Halved") == 5


def test_several_outputs_share_one_pass_and_can_be_replaced():
    def define(job):
        mapped = job.counter("Lines", "Mapped")
        counts = job.lines().map(lambda line: mapped.add() or words(line)).sum().then()
        rare = counts.filter(lambda _, count: count == 1).output("rare")
        return job.write_all([rare, counts.output_rows("all.csv", "word:string,count:long")])

    for text in ("old", "b a b"):
        Path("in").write_text(text)
        result = howdah.run(define, "in", "out", conf={"howdah.output.mode": "replace"})
    assert (text_of("out/rare"), text_of("out/all.csv")) == ("a\t1\n", "word,count\na,1\nb,2\n")
    assert result.counter("Lines", "Mapped") == 1


def test_an_empty_input_gives_an_empty_output():
    assert howdah.test(lambda job: job.lines().map(words).reduce(lambda *_: 1 / 0).write()).run("").text == ""
