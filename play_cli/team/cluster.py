"""Workers as actors on a Ray cluster, whose nodes need share no disk."""

import logging
import os
import shutil
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from play_core.archive import digest_of_files
from play_core.errors import BadInput, PlayError
from play_core.files import list_folder, write_atomically
from play_core.resources import cache_dir
from play_nodes.graph import claim_folder
from play_rigs.workers import ONE_THREAD

Answer = TypeVar("Answer")

_CONNECT_S, _START_S = 10.0, 120.0


@contextmanager
def connected(address: str, size: int | None) -> Iterator[int]:
    """Gives the number of workers: that many, or one for each of the cluster's free cores."""
    host, _, port = address.rpartition(":")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if host == "localhost" or host.startswith("127."):
        # Ray would otherwise look for this machine's address by way of a public DNS server.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    try:
        # Ray itself goes on trying for many minutes.
        if host:
            socket.create_connection((host, int(port)), _CONNECT_S).close()
        ray.init(
            address, logging_level=logging.ERROR, log_to_driver=False, runtime_env={"env_vars": ONE_THREAD}
        )
    except (OSError, OverflowError, RuntimeError, ray.exceptions.RayError) as error:
        raise BadInput(f"--ray: cannot join a cluster at {address}: {str(error).splitlines()[0]}") from None
    try:
        cores = int(ray.available_resources().get("CPU", 0))
        if cores < (size or 1):
            raise BadInput(f"--workers: each needs a core, and the cluster at {address} has {cores} free")
        yield size or cores
    finally:
        ray.shutdown()


class _Actor:
    def __init__(self) -> None:
        """A killed actor cannot clear up, so the next takes its folder over. Nodes may share a cache."""
        for number in count():
            self._folder = cache_dir() / "mirrors" / f"{socket.gethostname()}_{number}"
            with suppress(ValueError):
                self._claim = claim_folder(self._folder)
                break
        shutil.rmtree(self._folder, ignore_errors=True)

    def call(self, work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        """An error of ours comes back as it is, and not wrapped in Ray's."""
        try:
            return work(*arguments)
        except PlayError as error:
            return error

    def folder(self) -> Path:
        return self._folder

    def put(self, path: Path, content: bytes | None, time_ns: int) -> None:
        """With None, the file is deleted, and so is a folder that this empties."""
        if content is None:
            path.unlink(missing_ok=True)
            if not any(one.is_file() for one in path.parent.rglob("*")):
                shutil.rmtree(path.parent, ignore_errors=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
        os.utime(path, ns=(time_ns, time_ns))


class RayWorker:
    """Implements `Worker`. An actor runs its calls in order, so files arrive before what needs them."""

    def __init__(self) -> None:
        import ray

        self._actor = ray.remote(_Actor).options(num_cpus=1, scheduling_strategy="SPREAD").remote()
        self._root: Path | None = None
        self._sent: dict[Path, dict[Path, int]] = {}

    def submit(self, work: Callable[..., Answer], *arguments: Any) -> Future[Answer]:
        import ray

        answer: Future[Answer] = Future()

        def pass_on(done: Future[Any]) -> None:
            outcome = done.exception() or done.result()
            if isinstance(outcome, ray.exceptions.RayError) and not isinstance(
                outcome, ray.exceptions.RayTaskError
            ):
                outcome = BrokenExecutor(str(outcome))
            if isinstance(outcome, BaseException):
                answer.set_exception(outcome)
            else:
                answer.set_result(outcome)

        self._actor.call.remote(work, arguments).future().add_done_callback(pass_on)
        return answer

    def mirror(self, path: Path) -> Path:
        import ray

        try:
            self._root = self._root or ray.get(self._actor.folder.remote(), timeout=_START_S)
        except ray.exceptions.RayError as error:
            raise BrokenExecutor(str(error)) from None
        there = self._root / digest_of_files([], str(path.absolute()))[:8] / path.resolve().name
        times_ns = {file.relative_to(path): file.stat().st_mtime_ns for file in _files_in(path)}
        before, self._sent[path] = self._sent.get(path, {}), times_ns
        for within in before.keys() - times_ns.keys():
            self._actor.put.remote(there / within, None, 0)
        for within, time_ns in times_ns.items() - before.items():
            self._actor.put.remote(there / within, (path / within).read_bytes(), time_ns)
        return there

    def kill(self) -> None:
        import ray

        ray.kill(self._actor)


def _files_in(path: Path) -> Iterator[Path]:
    """But for hidden ones, which are being written."""
    if path.is_file():
        yield path
    elif path.is_dir():
        for entry in list_folder(path):
            yield from _files_in(entry)
