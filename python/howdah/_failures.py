"""Exceptions in the user's terms."""

from __future__ import annotations

import os
import traceback
from types import TracebackType

_OURS = os.path.dirname(__file__) + os.sep


def describe(error: BaseException) -> str:
    """The exception on one line, and then its traceback without howdah's frames."""
    report = traceback.TracebackException.from_exception(error)
    pending: list[traceback.TracebackException | None] = [report]
    while pending:
        if part := pending.pop():
            part.stack[:] = [frame for frame in part.stack if not frame.filename.startswith(_OURS)]
            pending += [part.__cause__, part.__context__]
    text = "".join(report.format_exception_only()).strip()
    if report.stack:
        text = f"{text.splitlines()[0]}\n{''.join(report.format()).rstrip()}"
    return text.encode("utf-8", "backslashreplace").decode()


def users_frames(error: BaseException) -> TracebackType | None:
    """The traceback from the first frame that is not howdah's."""
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_code.co_filename.startswith(_OURS):
        frames = frames.tb_next
    return frames
