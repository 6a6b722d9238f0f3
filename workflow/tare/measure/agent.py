"""Does a node's part of a block on the nodes where the driver is not.

The driver writes one request a line to all agents at once, and each answers on standard output.
"""

import base64
import pickle
import select
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

from tare import machine
from tare.base.errors import TareError
from tare.measure.node import Node
from tare.measure.processes import Interrupted, stop_on_signals
from tare.measure.sampler import INTERVAL_SECONDS

MARK = "tare-agent"
LAST_PIECE = "."
FAREWELL = "farewell"
# srun keeps lines of different nodes apart only while they are short.
_PIECE = 800


def encode(message: object) -> str:
    return base64.b64encode(pickle.dumps(message)).decode()


def decode(text: str) -> Any:
    return pickle.loads(base64.b64decode(text))


def _answer(message: object) -> None:
    name = machine.node_name()
    for piece in (*textwrap.wrap(encode(message), _PIECE), LAST_PIECE):
        print(MARK, name, piece, flush=True)


def _requests(node: Node) -> Iterator[tuple[str, tuple[Any, ...]]]:
    while True:
        # The driver waits for each answer, so no request can lie unseen in stdin's buffer.
        while not select.select([sys.stdin], [], [], INTERVAL_SECONDS)[0]:
            node.sample()
        if not (line := sys.stdin.readline()):
            raise TareError("the driver is gone.")
        yield decode(line)


def _serve(node: Node) -> None:
    with node.held():
        _answer(None)
        for method, arguments in _requests(node):
            if method == FAREWELL:
                return
            try:
                _answer(getattr(node, method)(*arguments))
            except (TareError, OSError) as error:
                _answer(error)


if __name__ == "__main__":
    stop_on_signals()
    try:
        comparison, token = decode(sys.stdin.readline())
        _serve(Node(comparison, token, is_first=False))
    except (TareError, OSError) as failure:
        _answer(failure)
    except Interrupted:
        pass
