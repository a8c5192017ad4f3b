"""The suites. Each module has `CASES`, which defines a case only when it is chosen, as that makes its inputs."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from ..context import Bench
from ..model import Case

Suite = Mapping[str, Callable[[Bench], Case]]

T = TypeVar("T")


def each(variants: Mapping[str, T], define: Callable[[Bench, T], Case], suffix: str = "") -> Suite:
    """A case for each variant, named after it."""

    def bind(variant: T) -> Callable[[Bench], Case]:
        return lambda bench: define(bench, variant)

    return {name + suffix: bind(variant) for name, variant in variants.items()}
