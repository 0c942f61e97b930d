"""Reduces many traces on a Spark cluster: each partition of the list goes through trace-stat or
trace-callgraph, and the same tool merges the parts. The result is that of one run over all.

    find /shared/traces -type f > list
    spark-submit fleet-spark.py list fleet.json trace-stat --by name,pid
    spark-submit fleet-spark.py list fleet.tree trace-callgraph
    spark-submit fleet-spark.py list ranks.json trace-link trace-stat --by rank,step,gpu
    spark-submit fleet-spark.py list owners.json trace-critical trace-stat --by process,name

trace-link or trace-critical may come before the tool, and then sees one partition at a time. Spans
are the exception, because a request may lie in several files. If a trace holds spans, the executors
only parse and sort, and the driver joins their streams and runs the tools.

LIST has a path a line. Every executor needs the tools on its PATH and must see the traces under
those paths. Spark retries a partition that fails or loses its executor. The status is 2, with no
output, if a trace could still not be read, and 3 if one was damaged; each is named.
"""
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple

from py4j.protocol import Py4JJavaError
from pyspark import RDD, SparkContext, StorageLevel

USAGE = (
    "usage: fleet-spark.py LIST OUTPUT [trace-link|trace-critical]"
    " trace-stat|trace-callgraph [OPTION...]"
)
LINKERS = ("trace-link", "trace-critical")
MERGERS = {"trace-stat": ["trace-stat", "--json"], "trace-callgraph": ["trace-callgraph"]}
NO_RESULT, DAMAGED = 2, 3
TRACES_PER_PARTITION = 100
ONE_THREAD = ["--threads", "1"]


class Part(NamedTuple):
    """Statistics, a call tree or a stream, and what the tools told while they made it."""

    data: bytes
    messages: bytes
    is_damaged: bool


def run(command: list[str], stdin: bytes = b"") -> Part:
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if done.returncode not in (0, DAMAGED):
        told = done.stderr.decode(errors="replace")
        raise RuntimeError(f"{command[0]} exited with {done.returncode}: {told}")
    return Part(done.stdout, done.stderr, done.returncode == DAMAGED)


class Job(NamedTuple):
    """What the command line asks for. The linker may be empty."""

    linker: str
    merger: list[str]
    options: list[str]

    def reduce(self, paths: Iterable[str], threads: list[str]) -> Part:
        tool = [*self.merger, *threads, *self.options]
        if not self.linker:
            return run([*tool, "--", *paths])
        with tempfile.NamedTemporaryFile() as stream:
            linked = run([self.linker, *threads, "-o", stream.name, "--", *paths])
            part = run([*tool, stream.name])
        return part._replace(messages=linked.messages + part.messages)

    def merge(self, a: Part, b: Part) -> Part:
        both = run([*self.merger, "--quiet"], a.data + b.data)
        return Part(both.data, a.messages + b.messages, a.is_damaged or b.is_damaged)


def holds_spans(path: str) -> bool:
    first_ids = 'trace-fmt --raw --fields args.span_id -- "$1" | head -n 100'
    return any(line != b"-" for line in run(["sh", "-c", first_ids, "-", path]).data.splitlines())


def join_spans(traces: "RDD[str]", job: Job) -> Part:
    """Fetches the sorted partitions one at a time into a file, and reduces that here."""

    def sort(partition: Iterable[str]) -> Iterator[Part]:
        yield run(["trace-sort", *ONE_THREAD, "--", *partition])

    # Fetching alone would compute the partitions one after another.
    parts = traces.mapPartitions(sort).persist(StorageLevel.DISK_ONLY)
    parts.count()
    messages = b""
    with tempfile.NamedTemporaryFile() as streams:
        for part in parts.toLocalIterator():
            streams.write(part.data)
            messages += part.messages if part.is_damaged else b""
        streams.flush()
        whole = job.reduce([streams.name], [])
    return whole._replace(messages=messages + whole.messages)


def reduce_traces(paths: list[str], job: Job) -> Part:
    def read(partition: Iterable[str]) -> Iterator[Part]:
        yield job.reduce(partition, ONE_THREAD)

    with SparkContext(appName="tracepipe") as spark:
        wanted = max(spark.defaultParallelism, len(paths) // TRACES_PER_PARTITION)
        traces = spark.parallelize(paths, min(wanted, len(paths)))
        if not traces.filter(holds_spans).isEmpty():
            return join_spans(traces, job)
        whole: Part = traces.mapPartitions(read).treeReduce(job.merge)
        return whole


def fail(message: str) -> int:
    print(message, file=sys.stderr)
    return NO_RESULT


def main(arguments: list[str]) -> int:
    linker = arguments.pop(2) if len(arguments) > 2 and arguments[2] in LINKERS else ""
    if len(arguments) < 3 or arguments[2] not in MERGERS:
        return fail(USAGE)
    list_path, output, tool, *options = arguments
    try:
        paths = [os.fsdecode(line) for line in Path(list_path).read_bytes().splitlines() if line]
        if not paths:
            return fail(f"fleet-spark.py: {list_path} names no trace")
        whole = reduce_traces(paths, Job(linker, MERGERS[tool], options))
        Path(output).write_bytes(whole.data)
    except (OSError, RuntimeError, Py4JJavaError) as error:
        return fail(f"fleet-spark.py: no result: {error}")
    sys.stderr.buffer.write(whole.messages)
    return DAMAGED if whole.is_damaged else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
