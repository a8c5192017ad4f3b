from collections.abc import Callable, Sequence
from typing import Any

def serve(
    descriptor: int,
    load: Callable[[list[bytes]], Sequence[Sequence[tuple[str, Callable[..., Any]]]]],
    describe: Callable[[BaseException], str],
    take_counts: Callable[[], list[tuple[int, int]]],
) -> None: ...
def progress() -> None: ...
def decode_pairs(encoded: bytes) -> list[tuple[Any, Any]]: ...
