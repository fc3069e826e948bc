"""Lets Spark run reconctl's tasks: it ships the program, shuffles its blocks and tries again what fails.

The job knows no rule and opens no block. reconctl starts it, and sends it requests as lines of JSON.
Usage: spark-submit job.py SOCKET PROGRAM WORK
"""

import json
import re
import socket
import subprocess
import sys
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import TypedDict

import pyarrow as pa
import pyarrow.parquet as pq
from py4j.java_gateway import JavaObject
from py4j.protocol import Py4JJavaError
from pyspark import Broadcast, SparkFiles
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

BLOCK = pa.schema([("stream", pa.string()), ("bucket", pa.int32()), ("payload", pa.binary())])
STORED = "bucket int, payload binary"  # the stream is the folder
TO_DRIVER = "driver"
BUCKETS = 1024
TASK_BYTES = 64 << 20
FAILURE = "reconctl task failed: "

# A row here is a compressed block of up to half a megabyte, where Spark expects a few bytes.
SETTINGS = {
    "spark.sql.execution.arrow.maxRecordsPerBatch": "64",
    "spark.sql.parquet.columnarReaderBatchSize": "64",
    "spark.sql.files.maxPartitionBytes": str(32 << 20),
    "spark.sql.files.openCostInBytes": str(128 << 10),
    "spark.sql.optimizer.plannedWrite.enabled": "false",  # these two spare a sort by stream
    "spark.sql.maxConcurrentOutputFileWriters": "8",
    "spark.sql.adaptive.enabled": "false",
    "spark.shuffle.compress": "false",
}
PARQUET = {
    "compression": "none",
    "parquet.enable.dictionary": "false",
    "parquet.column.statistics.enabled": "false",
    "parquet.block.size": str(16 << 20),
    "parquet.page.size.row.check.min": "1",
    "parquet.page.size.row.check.max": "32",
}


class Request(TypedDict):
    """Each action reads only the fields that it needs. Paths are local, and addresses are Spark's."""

    action: str
    stream: str
    plan: str
    path: str
    count: int
    offset: int
    addresses: list[str]


class File(TypedDict):
    """A file that Spark can read."""

    address: str
    below: str
    size: int


class Reply(TypedDict, total=False):
    """What became of a request."""

    failure: str
    slots: int
    files: list[File]


Batches = Iterable[pa.RecordBatch]


def task(program: str, mode: str, plan: "Broadcast[bytes]") -> Callable[[Batches], Batches]:
    """Make what pipes a partition's blocks through reconctl, which reads them all before it answers."""

    def pipe(batches: Batches) -> Batches:
        command = [SparkFiles.get(program), "spark-task", mode]
        with tempfile.TemporaryFile() as errors:
            child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
            try:
                with suppress(BrokenPipeError):  # its status says why
                    with pa.ipc.new_stream(child.stdin, BLOCK) as to_child:
                        to_child.write_batch(pa.record_batch([["plan"], [0], [plan.value]], schema=BLOCK))
                        for batch in batches:
                            to_child.write_batch(pa.record_batch(batch.columns, schema=BLOCK))
                    if child.stdin:
                        child.stdin.close()
                try:
                    yield from pa.ipc.open_stream(child.stdout)
                except (pa.ArrowInvalid, OSError):
                    if child.wait() == 0:
                        raise
                if child.wait() != 0:
                    errors.seek(0)
                    words = errors.read(8192).decode(errors="replace").strip().removeprefix("reconctl: ")
                    raise RuntimeError(FAILURE + json.dumps(words or f"a task ended with the status {child.returncode}"))
            finally:
                child.kill()
                child.wait()

    return pipe


class Job:
    """One run. What its tasks emit is kept in the work folder, so no lost executor takes any of it along."""

    def __init__(self, program: str, work: str) -> None:
        builder = SparkSession.builder.appName("reconctl")
        for name, value in SETTINGS.items():
            builder = builder.config(name, value)
        self.spark = builder.getOrCreate()
        self.spark.sparkContext.addFile(Path(program).as_uri())
        self.program, self.work = Path(program).name, work
        self.scratch = f"{work}/_run-{uuid.uuid4().hex}"
        self.folders: defaultdict[str, list[str]] = defaultdict(list)  # by stream
        self.system(work).mkdirs(self.path(self.scratch))
        self.system(work).deleteOnExit(self.path(self.scratch))

    def path(self, address: str) -> JavaObject:
        """Give Hadoop's path for an address."""
        java: JavaObject = self.spark.sparkContext._jvm
        return java.org.apache.hadoop.fs.Path(address)

    def system(self, address: str) -> JavaObject:
        """Give the file system that holds an address."""
        return self.path(address).getFileSystem(self.spark.sparkContext._jsc.hadoopConfiguration())

    def new_folder(self) -> str:
        """Name a folder that goes when the job ends."""
        return f"{self.scratch}/{uuid.uuid4().hex}"

    def put(self, local: Path, address: str) -> None:
        """Copy a local file to an address."""
        self.system(address).copyFromLocalFile(self.path(f"file:{local}"), self.path(address))

    def blocks(self, folders: list[str]) -> DataFrame:
        """Read blocks that were kept."""
        return self.spark.read.schema(STORED).parquet(*map(literally, folders)).select(sql.lit("").alias("stream"), "bucket", "payload")

    def work_on(self, blocks: DataFrame, mode: str, request: Request) -> Reply:
        """Run a task for each partition, keep what they emit, and write the driver's share to the request's path."""
        plan = self.spark.sparkContext.broadcast(Path(request["plan"]).read_bytes())
        folder = self.new_folder()
        emitted = blocks.mapInArrow(task(self.program, mode, plan), "stream string, " + STORED)
        emitted.write.partitionBy("stream").options(**PARQUET).parquet(folder)
        plan.destroy()
        for status in self.system(folder).listStatus(self.path(folder)):
            if status.isDirectory() and (name := status.getPath().getName()).startswith("stream="):
                self.folders[name.removeprefix("stream=")].append(f"{folder}/{name}")
        with pa.ipc.new_stream(request["path"], BLOCK) as out:
            if folders := self.folders.pop(TO_DRIVER, None):
                for row in self.blocks(folders).toLocalIterator():
                    out.write_batch(pa.record_batch([[TO_DRIVER], [row.bucket], [bytes(row.payload)]], schema=BLOCK))
        return {}

    def slots(self, _: Request) -> Reply:
        """Say how many tasks run at once."""
        return {"slots": self.spark.sparkContext.defaultParallelism}

    def add(self, request: Request) -> Reply:
        """Take the driver's blocks of one stream."""
        local, folder = Path(request["path"] + ".parquet"), self.new_folder()
        with pq.ParquetWriter(local, BLOCK, compression="none", use_dictionary=False, write_statistics=False) as out:
            for batch in pa.ipc.open_stream(request["path"]):
                out.write_batch(batch)
        self.put(local, folder + "/blocks.parquet")
        local.unlink()
        self.folders[request["stream"]].append(folder)
        return {}

    def match(self, request: Request) -> Reply:
        """Bring each bucket of a stream to one task."""
        folders = self.folders[request["stream"]]
        size = sum(self.system(folder).getContentSummary(self.path(folder)).getLength() for folder in folders)
        tasks = min(BUCKETS, max(self.spark.sparkContext.defaultParallelism, size // TASK_BYTES))
        return self.work_on(self.blocks(folders).repartition(tasks, "bucket"), "match", request)

    def read(self, request: Request) -> Reply:
        """Start a task for each local file or piece, and hand the other files to tasks."""
        frames = []
        if count := request["count"]:
            numbers = self.spark.range(0, count, 1, count)
            frames.append(numbers.select(sql.lit("").alias("stream"), sql.col("id").cast("int").alias("bucket"), sql.lit(b"").alias("payload")))
        if addresses := request["addresses"]:
            files = self.spark.read.format("binaryFile").load([literally(address) for address in set(addresses)])
            frames.append(files.select(sql.col("path").alias("stream"), sql.lit(0).alias("bucket"), sql.col("content").alias("payload")))
        return self.work_on(reduce(DataFrame.union, frames), "read", request)

    def list_files(self, request: Request) -> Reply:
        """List the files at or below an address."""
        given = request["addresses"][0]
        top = self.system(given).getFileStatus(self.path(given)).getPath().toString()
        found, files = self.system(given).listFiles(self.path(given), True), []
        while found.hasNext():
            status = found.next()
            address = status.getPath().toString()
            files.append(File(address=address, below=address.removeprefix(top).lstrip("/"), size=status.getLen()))
        return {"files": files}

    def fetch(self, request: Request) -> Reply:
        """Copy some bytes of a file to the request's path."""
        address = request["addresses"][0]
        stream = self.system(address).open(self.path(address))
        try:
            stream.seek(request["offset"])
            Path(request["path"]).write_bytes(stream.readNBytes(request["count"]))
        finally:
            stream.close()
        return {}

    def publish(self, request: Request) -> Reply:
        """Put a local folder's files in the work folder. None replaces an older one until all have been copied."""
        system, top, staged = self.system(self.work), Path(request["path"]), self.new_folder()
        names = sorted(file.relative_to(top).as_posix() for file in top.rglob("*") if file.is_file())
        for name in names:
            self.put(top / name, f"{staged}/{name}")
        for name in names:
            target = self.path(f"{self.work}/{name}")
            system.mkdirs(target.getParent())
            system.delete(target, False)
            if not system.rename(self.path(f"{staged}/{name}"), target):
                return {"failure": f"cannot write {self.work}/{name}"}
        return {}


def literally(address: str) -> str:
    """Keep Spark from reading a name as a pattern."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", address)


def words_for(error: Exception) -> str:
    """Give reconctl's own message if a task left one, and else the first line of Spark's."""
    text = str(error)
    if own := re.search(re.escape(FAILURE) + '(".*")$', text, re.MULTILINE):
        return str(json.loads(own[1]))
    if isinstance(error, Py4JJavaError):
        text = error.java_exception.getMessage() or error.java_exception.toString()
    return "Spark: " + (text.strip() or type(error).__name__).splitlines()[0]


def main(socket_path: str, program: str, work: str) -> None:
    """Answer requests until reconctl hangs up."""
    job: Job | None = None
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(socket_path)
        for line in connection.makefile(encoding="utf-8"):
            request: Request = json.loads(line)
            try:
                job = job or Job(program, work)
                action: Callable[[Request], Reply] = getattr(job, request["action"])
                reply = action(request)
            except Exception as error:  # noqa: BLE001  # the user gets words, and the log gets the trace
                print(error, file=sys.stderr)
                reply = {"failure": words_for(error)}
            connection.sendall(json.dumps(reply).encode() + b"\n")
    if job:
        job.spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
