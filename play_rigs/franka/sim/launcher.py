"""Starts the simulated FR3 in its own environment, and gives it orders."""

import json
import secrets
import select
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from play_core.errors import PlayError
from play_core.resources import share_dir
from play_rigs.franka.child import memory_file

# The first start installs the environment.
_STARTING_S, _ANSWER_S, _ENDING_S = 900.0, 60.0, 10.0


class FrankaSim:
    """An FR3 with a hand, at `home_rad`, on a table that is level with its base. It ends with this process.

    Args:
        things: By name, each with `position_m`, `mass_kg`, `centre_m` and `hulls_m`, its convex pieces.
        may_lose: How many answers in a row may be late, and so lost, before the robot's clock waits for one.
            With none, a busy machine only slows the robot down.
    """

    def __init__(
        self, home_rad: Sequence[float], things: Mapping[str, Any] | None = None, may_lose: int = 0
    ) -> None:
        run = share_dir() / "run"
        if not run.is_file():
            raise PlayError(
                "franka-sim needs an environment of its own; use ./run in a checkout of robot_play"
            )
        # The protocol's ports are fixed, so each instance takes an address of its own.
        self.address = "127." + ".".join(str(1 + secrets.randbelow(254)) for _ in range(3))
        self._lock = threading.Lock()
        self._errors = memory_file("simulator")
        self._process = subprocess.Popen(
            [run, "exec", "--env", "franka-sim", "python", "-P", "-m", "play_rigs.franka.sim.server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
            start_new_session=True,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._orders, self._answers = self._process.stdin, self._process.stdout
        settings = {
            "address": self.address,
            "home_rad": list(home_rad),
            "things": things or {},
            "may_lose": may_lose,
        }
        try:
            self.pid = int(self._exchange(settings, _STARTING_S)["pid"])
        except BaseException:
            self._process.kill()
            self.close()
            raise

    @property
    def arm(self) -> dict[str, Any]:
        """The `arm` section of a rig file that commands it."""
        return {"address": self.address, "require_real_time": False}

    def order(self, name: str, /, **arguments: Any) -> Any:
        """Call the server's `_on_NAME`."""
        return self._exchange({"do": name, **arguments}, _ANSWER_S)

    def record(self, with_targets: bool = False) -> dict[str, Any]:
        """The server's own account, and audit, of the motions that have ended since the last call."""
        return dict(self.order("record", with_targets=with_targets))

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._orders.close()
        try:
            self._process.wait(_ENDING_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._answers.close()
        self._errors.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _exchange(self, message: Mapping[str, Any], deadline_s: float) -> Any:
        with self._lock, suppress(BrokenPipeError):
            print(json.dumps(message), file=self._orders, flush=True)
            if select.select([self._answers], [], [], deadline_s)[0] and (line := self._answers.readline()):
                return json.loads(line)
        self._errors.seek(0)
        said = self._errors.readall().decode(errors="replace").strip().rpartition("\n")[2]
        raise PlayError(f"franka-sim did not answer: {said or 'it gave no reason'}")
