"""Times small loops of the interpreter. Runs in the payload: `python loops.py ITERATIONS`."""

import sys
import time


class _Counter:
    value = 0

    def add(self, amount: int) -> None:
        self.value += amount


def calls(count: int) -> None:
    def larger(first: int, second: int) -> int:
        return first if first > second else second

    for index in range(count):
        larger(larger(index, 7), abs(index))


def arithmetic(count: int) -> None:
    whole, real = 1, 1.0
    for index in range(count):
        whole = (whole * 31 + index) % 1_000_003
        real = real * 0.5 + whole / 3.0


def attributes(count: int) -> None:
    for index in range(count):
        _Counter().add(index)


def strings(count: int) -> None:
    for index in range(count):
        "-".join(f"step {index}".upper().split())[1:].startswith("TEP")


def containers(count: int) -> None:
    table: dict[int, list[int]] = {}
    for index in range(count):
        table[index % 512] = [index, len(table)]
        table[index % 512].pop()


def exceptions(count: int) -> None:
    for index in range(count):
        try:
            raise ValueError(index)
        except ValueError:
            continue


LOOPS = (calls, arithmetic, attributes, strings, containers, exceptions)

if __name__ == "__main__":
    total = 0.0
    for loop in LOOPS:
        start = time.perf_counter()
        loop(int(sys.argv[1]))
        total += (seconds := time.perf_counter() - start)
        print(f"{loop.__name__} {seconds:.6f} s")
    print(f"total {total:.6f} s")
