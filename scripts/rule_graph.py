"""Print the demo's rule graph for README.md. Run it in a clone with no results."""

import re
import subprocess
import sys


def main() -> None:
    argv = [sys.executable, "-m", "snakemake", "--rulegraph", "mermaid-js"]
    graph = subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout
    names = dict(re.findall(r"(id\d+)\[(\w+)\]", graph))
    print("flowchart TB")
    for before, after in sorted(
        (names[a], names[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", graph)
    ):
        print(f"    {before} --> {after}")


if __name__ == "__main__":
    main()
