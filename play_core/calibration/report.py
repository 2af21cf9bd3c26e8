"""A solution as a mounting, as plain values and as text."""

from typing import Any

import numpy as np

from play_core.calibration.folder import CaptureFolder
from play_core.calibration.mounting import BASE, FLANGE, OPTICAL, TCP, UNSTATED, Mounting, pose_fields
from play_core.calibration.solution import Solution
from play_core.geometry.poses import position_of

_PARENTS = {"tcp": TCP, "flange": FLANGE, None: UNSTATED}
_FARTHEST_BEHIND_FLANGE_M = 0.03


def mounting_of(folder: CaptureFolder, solution: Solution) -> Mounting:
    """A fixed camera's pose is the same whichever frame of the hand the poses are of."""
    model = solution.fit.model
    parent = _PARENTS[folder.notes.poses_of] if model.on_hand else BASE
    lens = model.lens if solution.lens_refined else None
    return Mounting(model.on_hand, parent, OPTICAL, model.mount_from_camera, lens)


def summarise(folder: CaptureFolder, solution: Solution) -> dict[str, Any]:
    """docs/calibration.md explains the keys."""
    mounting, fit = mounting_of(folder, solution), solution.fit
    rows = [_row(solution, capture.name) for capture in folder.captures]
    used = [row for row in rows if row["status"] == "used"]
    warnings = [*solution.warnings, *filter(None, [_frame_doubt(mounting)])]
    for status, words in (
        ("dropped", "disagree with the rest, and are dropped"),
        ("no board", "show no board"),
    ):
        if names := [row["name"] for row in rows if row["status"] == status]:
            warnings.append(f"these captures {words}: {', '.join(names)}")
    quality = {
        "captures_used": len(used),
        **{f"median_{key}": np.median([row[key] for row in used]) for key in ("px", "mm")},
        **{f"held_out_{key}": np.median([row[f"held_out_{key}"] for row in used]) for key in ("px", "mm")},
        "uncertainty_mm": 1000 * solution.uncertainty[0],
        "uncertainty_deg": np.degrees(solution.uncertainty[1]),
        "arm_error_mm": 1000 * fit.arm_error[0],
        "arm_error_deg": np.degrees(fit.arm_error[1]),
        "square_mm": 1000 * folder.board.square_m * fit.model.scale,
    }
    return {
        "mount": "tcp" if mounting.on_hand else "base",
        "frame": (folder.notes.poses_of or "unstated") if mounting.on_hand else "base",
        "pose": pose_fields(mounting.parent_from_child),
        "board": str(folder.board),
        "intrinsics_refined": solution.lens_refined,
        "camera_matrix": fit.model.lens.matrix.ravel().tolist(),
        "quality": {key: round(np.asarray(value).item(), 3) for key, value in quality.items()},
        "captures": rows,
        "warnings": warnings,
    }


def describe(summary: dict[str, Any]) -> str:
    width = max(len("capture"), *(len(row["name"]) for row in summary["captures"]))
    lines = [f"{'capture':<{width}}      px      mm   held out: px      mm"]
    for row in summary["captures"]:
        cells = (("px", 8), ("mm", 8), ("held_out_px", 15), ("held_out_mm", 8))
        values = "".join(f"{row[key]:{room}.2f}" for key, room in cells if row[key] is not None)
        lines.append(f"{row['name']:<{width}}{values}" + f"   {row['status']}" * (row["status"] != "used"))
    quality = summary["quality"]
    medians = [quality[key] for key in ("median_px", "median_mm", "held_out_px", "held_out_mm")]
    position, rotation = (" ".join(f"{v:8.5f}" for v in part.values()) for part in summary["pose"].values())
    where = _PARENTS.get(summary["frame"], UNSTATED) if summary["mount"] == "tcp" else BASE
    lines += [
        "median".ljust(width) + "{:8.2f}{:8.2f}{:15.2f}{:8.2f}".format(*medians),
        "",
        f"The camera is {'on the hand' if summary['mount'] == 'tcp' else 'fixed'}. Its pose in {where}:",
        f"  x y z        {position:<35}   ± {quality['uncertainty_mm']:.1f} mm",
        f"  qx qy qz qw  {rotation:<35}   ± {quality['uncertainty_deg']:.2f}°",
        f"The arm's poses scatter by {quality['arm_error_mm']:.1f} mm and {quality['arm_error_deg']:.2f}°.",
    ]
    if summary["intrinsics_refined"]:
        fx, _, cx, _, fy, cy, *_ = summary["camera_matrix"]
        lines.append(f"The intrinsics were refined: fx {fx:.1f}, fy {fy:.1f}, cx {cx:.1f}, cy {cy:.1f}.")
    return "\n".join(lines + [f"warning: {warning}" for warning in summary["warnings"]])


def _row(solution: Solution, name: str) -> dict[str, Any]:
    status = "used" if name in solution.held_out else "dropped" if name in solution.residuals else "no board"
    row: dict[str, Any] = {"name": name, "status": status}
    for prefix, residual in (("", solution.residuals.get(name)), ("held_out_", solution.held_out.get(name))):
        row |= {f"{prefix}{unit}": residual and round(getattr(residual, unit), 3) for unit in ("px", "mm")}
    return row


def _frame_doubt(mounting: Mounting) -> str | None:
    """A camera on the hand is nearly always between the flange and the fingertips, along the fingers."""
    ahead_m = position_of(mounting.parent_from_child)[2]
    place = f"the camera is {1000 * abs(ahead_m):.0f} mm {'ahead of' if ahead_m > 0 else 'behind'}"
    if mounting.parent_frame == UNSTATED:
        return (
            "nothing says whether the poses are of the flange or the fingertips, so no rig will take this "
            f"file; add --poses-of tcp or flange ({place} that frame, which suggests "
            f"{'flange' if ahead_m > 0 else 'tcp'})"
        )
    if mounting.parent_frame == TCP and ahead_m > 0:
        return f"{place} the fingertips; if the poses are of the flange, give --poses-of flange"
    if mounting.parent_frame == FLANGE and ahead_m < -_FARTHEST_BEHIND_FLANGE_M:
        return f"{place} the flange; if the poses are of the fingertips, give --poses-of tcp"
    return None
