"""What several files of tests use."""

from pathlib import Path

import howdah


def collected(pairs, steps, **conf):
    """The result of `steps` on `pairs`, which one mapper yields."""
    return howdah.run(lambda job: steps(job.generate(1, lambda _: pairs)).collect(), conf=conf).pairs


def text_of(directory):
    """All parts of an output, joined."""
    return "".join(part.read_text() for part in sorted(Path(directory).glob("part-*")))
