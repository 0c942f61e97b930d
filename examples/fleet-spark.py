"""Reduces many traces on a Spark cluster: each partition of the list goes through trace-stat or
trace-callgraph, and the same tool merges the parts. The result is that of one run over all.

    find /shared/traces -type f > list
    spark-submit fleet-spark.py list fleet.json trace-stat --by name,pid
    spark-submit fleet-spark.py list fleet.tree trace-callgraph

LIST has a path a line. Every executor needs the tools on its PATH and must see the traces under
those paths. Spark retries a partition that fails or loses its executor. The status is 2, with no
output, if a trace could still not be read, and 3 if one was damaged; each is named.
"""
import os
import subprocess
import sys
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext

USAGE = "usage: fleet-spark.py LIST OUTPUT trace-stat|trace-callgraph [OPTION...]"
MERGERS = {"trace-stat": ["trace-stat", "--json"], "trace-callgraph": ["trace-callgraph"]}
NO_RESULT, DAMAGED = 2, 3
TRACES_PER_PARTITION = 100


class Part(NamedTuple):
    """Statistics or a call tree, and what the tools told while they made it."""

    data: bytes
    messages: bytes
    is_damaged: bool


def run(command: list[str], stdin: bytes = b"") -> Part:
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if done.returncode not in (0, DAMAGED):
        told = done.stderr.decode(errors="replace")
        raise RuntimeError(f"{command[0]} exited with {done.returncode}: {told}")
    return Part(done.stdout, done.stderr, done.returncode == DAMAGED)


def reduce_traces(paths: list[str], merger: list[str], options: list[str]) -> Part:
    def read(partition: Iterable[str]) -> Iterator[Part]:
        yield run([*merger, "--threads", "1", *options, "--", *partition])

    def merge(a: Part, b: Part) -> Part:
        both = run([*merger, "--quiet"], a.data + b.data)
        return Part(both.data, a.messages + b.messages, a.is_damaged or b.is_damaged)

    with SparkContext(appName="tracepipe") as spark:
        wanted = max(spark.defaultParallelism, len(paths) // TRACES_PER_PARTITION)
        parts = spark.parallelize(paths, min(wanted, len(paths))).mapPartitions(read)
        whole: Part = parts.treeReduce(merge)
        return whole


def fail(message: str) -> int:
    print(message, file=sys.stderr)
    return NO_RESULT


def main(arguments: list[str]) -> int:
    if len(arguments) < 3 or arguments[2] not in MERGERS:
        return fail(USAGE)
    list_path, output, tool, *options = arguments
    try:
        paths = [os.fsdecode(line) for line in Path(list_path).read_bytes().splitlines() if line]
        if not paths:
            return fail(f"fleet-spark.py: {list_path} names no trace")
        whole = reduce_traces(paths, MERGERS[tool], options)
        Path(output).write_bytes(whole.data)
    except (OSError, RuntimeError, Py4JJavaError) as error:
        return fail(f"fleet-spark.py: no result: {error}")
    sys.stderr.buffer.write(whole.messages)
    return DAMAGED if whole.is_damaged else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
