"""Runs the command line in this process."""

import contextlib
import io
import json
from typing import NamedTuple

from switchrs.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(list(map(str, arguments)))
    return Ran(status, *(stream.detach().getvalue().decode() for stream in (out, err)))


def printed(*arguments):
    ran = run(*arguments)
    assert (ran.status, ran.err) == (0, "")
    return ran.out


def facts(*arguments):
    return json.loads(printed(*arguments, "--json"))


def refusal(*arguments):
    """The message of a failure, which is one line and all that was printed."""
    ran = run(*arguments)
    assert ran.status in (1, 2)
    assert ran.out == ""
    assert ran.err.startswith("switchrs: error: ")
    assert ran.err.count("\n") == 1
    return ran.err
