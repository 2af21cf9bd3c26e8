"""The long stages of benchmarks: many jobs on worker processes, with each result kept as soon as it comes."""

import json
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from play_core.errors import PlayError
from play_core.files import write_atomically
from play_core.resources import cache_dir, share_dir
from play_nodes.terminal import meter
from play_rigs.assets.cache import digest_of, source_digest
from play_rigs.workers import core_count, worker_pool

Record = dict[str, Any]
Job = TypeVar("Job", bound=Hashable)

_PROGRESS_LINES = 10
_CLOCK_FILE = "seconds.txt"
LONGEST_TRAINING_S = 7200


def stage_key(seed: int, settings: Iterable[str], modules: Iterable[str]) -> str:
    """Stands for all that a stage's results depend on.

    Args:
        settings: Any texts, such as settings as JSON.
        modules: The dotted names of the modules and whole packages that the jobs run.
    """
    paths = []
    for module in modules:
        spec = find_spec(module)
        if spec is None or spec.origin is None:
            raise PlayError(f"cannot find the source of {module}")
        paths.append(Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin))
    return digest_of(str(seed), *settings, source_digest(*paths))


def play_key(seed: int, quick: bool, module: str) -> str:
    """For a benchmark, in that module, that runs the whole of play."""
    settings = [file.read_text() for file in sorted((share_dir() / "config").rglob("*.yaml"))]
    return stage_key(seed, [*settings, str(quick)], ["play_core", "play_rigs", "play_nodes", module])


def run_stage(
    name: str,
    key: str | None,
    work: Callable[[Job], Record],
    jobs: Sequence[Job],
    workers: int | None = None,
    remark: Callable[[Record], str | None] = lambda record: None,
    deadline_s: float = 1800.0,
) -> list[Record]:
    """`work(job)` for each job, in their order. Jobs done before under that name and key are only read.

    Args:
        key: From `stage_key`; or None to keep nothing, for jobs that have a cache of their own.
        work: A module's function, or a `partial` of one, that returns plain JSON values. Jobs start in
            order, so what it caches in its process serves their neighbours.
        jobs: Each is known by its `repr`; tuples of names and numbers will do.
        workers: By default, as many as there are cores.
        remark: A line for stderr about a result, old or new, or None.
        deadline_s: The longest wait for the next result.
    """
    files: dict[Job, Path | None] = dict.fromkeys(jobs)
    if key is not None:
        folder = cache_dir() / "bench" / name / key
        folder.mkdir(parents=True, exist_ok=True)
        files = {job: folder / f"{digest_of(repr(job))}.json" for job in jobs}
    records: dict[Job, Record] = {}
    with meter(len(files)) as shown:

        def note(job: Job, record: Record) -> None:
            records[job] = record
            shown.count(len(records))
            if line := remark(record):
                shown.say(line)

        shown.status(name)
        for job, file in files.items():
            if file and (record := _read(file)) is not None:
                note(job, record)
        missing = [job for job in files if job not in records]
        shown.say(f"{name}: {len(missing)} to run, {len(records)} cached")
        try:
            with worker_pool(max(1, min(workers or core_count(), len(missing)))) as pool:
                pending = {pool.submit(_work_and_keep, work, job, files[job]): job for job in missing}
                while pending:
                    done, _ = wait(pending, deadline_s, FIRST_COMPLETED)
                    if not done:
                        raise PlayError(f"{name}: no job has ended in {deadline_s:g} s; run again to resume")
                    for future in done:
                        note(pending.pop(future), future.result())
                        if len(records) % max(_PROGRESS_LINES, len(files) // _PROGRESS_LINES) == 0:
                            shown.say(f"{name}: {len(records)} of {len(files)} done")
        except BrokenExecutor as error:
            raise PlayError(
                f"{name}: a worker died, perhaps for lack of memory; run again to resume"
            ) from error
    return [records[job] for job in jobs]


def _work_and_keep(work: Callable[[Job], Record], job: Job, file: Path | None) -> Record:
    """The result as it will be read back, so that a resumed run gives the same figures."""
    text = json.dumps(work(job))
    if file:
        write_atomically(file, text)
    return dict(json.loads(text))


def _read(file: Path) -> Record | None:
    try:
        record = json.loads(file.read_text())
    except (FileNotFoundError, ValueError):
        return None
    return record if isinstance(record, dict) else None


@contextmanager
def clocked(folder: Path) -> Iterator[None]:
    """Keeps the block's seconds, so that a run that is resumed counts its earlier parts too."""
    folder.mkdir(parents=True, exist_ok=True)
    began_s = time.monotonic()
    try:
        yield
    finally:
        with (folder / _CLOCK_FILE).open("a") as file:
            print(round(time.monotonic() - began_s, 1), file=file)


def minutes_in(folder: Path) -> float:
    return round(sum(map(float, (folder / _CLOCK_FILE).read_text().split())) / 60, 1)
