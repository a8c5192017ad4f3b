"""Runs the mapper and the reducer with a sort between them, as a job does."""

import unittest

from mapper import map_lines
from reducer import reduce_lines


class JobTest(unittest.TestCase):
    def test_counts_each_word(self) -> None:
        output = reduce_lines(sorted(map_lines([b"to be or\n", b"not to be\n"])))
        self.assertEqual(b"".join(output), b"be\t2\nnot\t1\nor\t1\nto\t2\n")
