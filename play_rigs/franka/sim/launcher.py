"""Starts the simulated FR3 in its own environment, and gives it orders."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, Self

from play_rigs.named_environment import Server

# The first start installs the environment.
_STARTING_S, _ANSWER_S = 900.0, 60.0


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
        # The protocol's ports are fixed, so each instance takes an address of its own.
        self.address = "127." + ".".join(str(1 + secrets.randbelow(254)) for _ in range(3))
        self._server = Server("franka-sim", "play_rigs.franka.sim.server")
        settings = {
            "address": self.address,
            "home_rad": list(home_rad),
            "things": things or {},
            "may_lose": may_lose,
        }
        try:
            self.pid = int(self._server.exchange(settings, _STARTING_S)["pid"])
        except BaseException:
            self._server.kill()
            raise

    @property
    def arm(self) -> dict[str, Any]:
        """The `arm` section of a rig file that commands it."""
        return {"address": self.address, "require_real_time": False}

    def order(self, name: str, /, **arguments: Any) -> Any:
        """Call the server's `_on_NAME`."""
        return self._server.exchange({"do": name, **arguments}, _ANSWER_S)

    def record(self, with_targets: bool = False) -> dict[str, Any]:
        """The server's own account, and audit, of the motions that have ended since the last call."""
        return dict(self.order("record", with_targets=with_targets))

    def close(self) -> None:
        self._server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
