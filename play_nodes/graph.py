"""What both launchers start, and how. `ros2 launch` imports this, so it may use only what ROS has."""

import hashlib
import os
import signal
import socket
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from play_core.orphans import end_with_parent

COORDINATOR = "coordinator"
NODES = (
    "simulator",
    "driver",
    "camera",
    "correspondence",
    "warper",
    "policy",
    "executor",
    "planner",
    "judge",
    "logger",
    COORDINATOR,
)

ARGUMENTS = {
    "tasks": "a folder of task folders; by default, scripted demos of the scene's tasks",
    "attempts": "play until the session holds this many attempts",
    "hours": "play for this long, and then finish the attempt",
    "seed": "decides the simulated scene and the draws of tasks; 0 by default",
    "out": "the session's folder, which is resumed if it exists; by default a new one in ./sessions",
    "rig": "mujoco, gazebo, or a rig file",
    "recipe": "regions, or paper for Tether's plain method",
    "config": "a YAML file of settings that differ from config/play.yaml",
    "policy": "a checkpoint of `train policy`, which acts where it does better than the demos; or none",
    "retrain": "train such a policy on the session every so many attempts; 0 for never",
    "world": "a checkpoint of `train world`, which keeps back plans that it expects to fail; or none",
    "dry_run": "plan each task that can start, and draw the plans, without moving",
}
SKILLS = {
    "skills": "play, for goals of its own; or serve, for those of the action /skills/do",
    "library": "the folder of the skills; ./skills by default",
}
DEFAULT_LIBRARY = Path("skills")
VIEWERS = {"rviz": "open RViz", "view": "show play in Rerun as it goes"}
DEXTEROUS = {
    "task": "peg or gear; by default the checkpoint's own",
    "trials": "5 by default",
    "seed": "decides the starts",
    "config": "settings to lay over the checkpoint's",
}

STOP_GRACE_S = 20
"""How long a node has to end, once asked, before it is killed."""

# Higher domains use ports that Linux also hands out to other programs.
_DOMAINS = range(102)
_LIFE = "ROBOT_PLAY_LIFE_DIR"
_LIFE_PERIOD_S = 0.5

LAUNCHER = "ROBOT_PLAY_LAUNCHER_PID"
"""The variable that names the process with which this one is to end."""
PLAYED_S = "ROBOT_PLAY_PLAYED_S"
"""The variable that tells restarted nodes how much of `--hours` has gone."""


def default_out() -> Path:
    """Sorts by time, and differs between plays that start in the same second."""
    return Path("sessions", f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{os.urandom(2).hex()}")


def claim_domain(avoid: int | None = None) -> tuple[int, socket.socket]:
    """A ROS domain that no other play on this machine uses, and the socket that holds it while open.

    Two plays in one domain would command each other's arms. Raises ValueError if ROS_DOMAIN_ID is taken.
    """
    wanted = os.environ.get("ROS_DOMAIN_ID", "").strip()
    if wanted and not wanted.isdecimal():
        raise ValueError(f"ROS_DOMAIN_ID: {wanted!r} is not a number; correct or unset it")
    is_fixed = wanted and int(wanted) != avoid
    for domain in [int(wanted)] if is_fixed else _DOMAINS:
        if domain != avoid and _is_free(f"reserved/{domain}") and (claim := hold_domain(domain)):
            return domain, claim
    raise ValueError(f"ROS_DOMAIN_ID: another play is using domain {domain}; choose another, or unset it")


def claim_graph(folder: Path) -> tuple[tuple[str, ...], int, ExitStack]:
    """The nodes of a prepared session, their domain, and what holds that. Raises as `claim_domain` does."""
    import yaml

    told = yaml.safe_load((folder / "session.yaml").read_bytes())
    drivers_domain = told["rig"].get("ros_domain")
    unused = {"driver" if drivers_domain is None else "simulator"}
    if not any(map(told.get("arguments", {}).get, ("policy", "retrain"))):
        unused.add("policy")
    domain, claim = claim_domain(drivers_domain)
    with ExitStack() as claims:
        claims.enter_context(claim)
        claims.enter_context(reserve_domain(domain))
        return tuple(name for name in NODES if name not in unused), domain, claims.pop_all()


def reserve_domain(domain: int) -> socket.socket:
    """Keep a graph's `/joint_states` from being taken for a real arm's. Raises ValueError."""
    if claim := _claim(f"reserved/{domain}"):
        return claim
    raise ValueError(f"ROS domain {domain} is in use by another play or rig; end that, or use another domain")


def claim_folder(folder: Path) -> socket.socket:
    """Keep other launchers out of a session, from before its logger can lock it. Raises ValueError."""
    if claim := _claim(hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()):
        return claim
    raise ValueError(f"{folder}: another play is writing here; stop it, or choose another folder")


def claim_library(folder: Path) -> socket.socket:
    """Keep other plays from adding to it. Raises ValueError."""
    try:
        return claim_folder(folder / "skills")
    except ValueError:
        raise ValueError(f"{folder}: another play is writing here; choose another library") from None


def node_variables(domain: int, folder: Path) -> dict[str, str]:
    """What to add to each node's environment."""
    return {
        LAUNCHER: str(os.getpid()),
        "ROS_DOMAIN_ID": str(domain),
        "ROS_LOG_DIR": str(folder.absolute() / "logs"),
        _LIFE: str(life_folder(folder)),
        **thread_variables(),
    }


def life_folder(folder: Path) -> Path:
    return folder.absolute() / "logs" / "alive"


def show_life(name: str) -> None:
    """Keep touching a file that the launcher watches. A process that is stopped or holds the GIL cannot."""

    def touch(file: Path) -> None:
        while True:
            with suppress(OSError):
                os.utime(file)
            time.sleep(_LIFE_PERIOD_S)

    if folder := os.environ.get(_LIFE):
        threading.Thread(target=touch, args=[Path(folder, name)], daemon=True).start()


def thread_variables() -> dict[str, str]:
    """Keeps idle threads from spinning, which on a busy machine makes perception several times slower."""
    defaults = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_NUM_THREADS": "1"}
    return {name: os.environ.get(name, value) for name, value in defaults.items()}


def stop_with_launcher() -> None:
    """Have the kernel send this process SIGTERM when its parent ends, even by `kill -9`."""
    end_with_parent(signal.SIGTERM)
    if is_orphan():
        sys.exit("the launcher has ended already")


def is_orphan() -> bool:
    """Whether a launcher started this process, and has ended."""
    return os.environ.get(LAUNCHER, str(os.getppid())) != str(os.getppid())


def hold_domain(domain: int) -> socket.socket | None:
    """Keep plays out of that domain, unless one is in it."""
    return _claim(f"domain/{domain}")


def _is_free(name: str) -> bool:
    if claim := _claim(name):
        claim.close()
    return claim is not None


def _claim(name: str) -> socket.socket | None:
    """An abstract socket is a lock with no file to clean up. Nothing listens on it."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0robot_play/{name}")
    except OSError:
        claim.close()
        return None
    return claim
