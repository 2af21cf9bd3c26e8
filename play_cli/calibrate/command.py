"""Prints a board, or solves captures and writes the result."""

import argparse
import json
import os
from pathlib import Path

from play_core.calibration.board import Board, parse_board
from play_core.calibration.files import write_mounting
from play_core.calibration.folder import CaptureFolder, Notes, read_captures
from play_core.calibration.picture import draw_residuals
from play_core.calibration.printing import board_pdf
from play_core.calibration.report import describe, mounting_of, summarise
from play_core.calibration.solution import Refused
from play_core.calibration.solver import solve
from play_core.demos.images import encode_png
from play_core.errors import BadInput
from play_core.store.topics import check_camera_name


def calibrate(options: argparse.Namespace) -> None:
    board = Board() if options.board is None else parse_board(options.board)
    if options.pdf:
        _print(board, options)
    elif not options.source:
        raise BadInput("give a folder of captures, or a camera's name and --rig FILE, or --print board.pdf")
    elif options.rig:
        _live(board, options)
    else:
        source = Path(os.path.expanduser(options.source))  # noqa: PTH111, which raises for an unknown user
        if not source.exists():
            raise BadInput(f"{source}: no such folder; if it is a camera's name, add --rig FILE")
        if options.out:
            _check_target(options.out, "--out")
        given = Notes(board=options.board, mount=options.mount, poses_of=options.poses_of)
        folder = read_captures(source, given, options.intrinsics)
        if folder.notes.camera:
            check_camera_name(folder.notes.camera, source / "captures.yaml")
        name = folder.notes.camera or source.resolve().name
        _finish(folder, options.out or Path("calibration", f"{name}.yaml"), options)


def _print(board: Board, options: argparse.Namespace) -> None:
    if options.source or options.rig:
        raise BadInput("--print: only writes the board; calibrate in a second command")
    if options.pdf.suffix.lower() != ".pdf":
        raise BadInput(f"{options.pdf}: --print writes a PDF; end the name in .pdf")
    options.pdf.write_bytes(board_pdf(board))
    if options.json:
        print(json.dumps({"board": str(board), "file": str(options.pdf)}))
    else:
        print(
            f"Wrote {options.pdf}: {board}.\nPrint it at 100%, measure its line, and glue it to a flat board."
        )


def _live(board: Board, options: argparse.Namespace) -> None:
    from play_cli.calibrate.live import collect
    from play_rigs.rig_file import load_real_rig

    for flag in ("mount", "poses_of", "intrinsics"):
        if getattr(options, flag):
            raise BadInput(f"--{flag.replace('_', '-')}: is for a folder; with --rig, the rig's file decides")
    rig, name = load_real_rig(options.rig), options.source
    if name not in rig.cameras:
        raise BadInput(f"{options.rig}: cameras: has no {name}; choose from {', '.join(rig.cameras)}")
    field = f"{options.rig}: cameras.{name}"
    if not options.out and rig.cameras[name].pose_from != "file":
        raise BadInput(
            f"{field}.pose_from: is tf, so the rig would not read the result; remove it, or give --out"
        )
    out = options.out or rig.cameras[name].calibration
    assert out, "load_real_rig gives each camera a file"
    _check_target(out, "--out" if options.out else f"{field}.calibration")
    _finish(collect(rig, name, board, out), out, options)


def _check_target(out: Path, origin: str) -> None:
    """Before anyone has spent time on captures."""
    if out.suffix.lower() not in (".yaml", ".yml") or out.is_dir():
        raise BadInput(f"{origin}: {out} cannot take a ROS calibration file; name a file that ends in .yaml")
    nearest = next(parent for parent in out.absolute().parents if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise BadInput(f"{origin}: {nearest} is not a folder that you can write to; choose another")


def _finish(folder: CaptureFolder, out: Path, options: argparse.Namespace) -> None:
    on_hand = None if folder.notes.mount is None else folder.notes.mount == "tcp"
    try:
        solution = solve(
            folder.captures,
            folder.board,
            folder.lens,
            on_hand,
            refine_lens=options.refine_intrinsics,
            trust_board=options.trust_board,
        )
    except Refused as reason:
        raise BadInput(f"{folder.path}: {reason}") from None
    summary = summarise(folder, solution)
    kept = write_mounting(out, folder.lens, mounting_of(folder, solution), summary["quality"])
    picture = out.with_suffix(".residuals.png")
    picture.write_bytes(encode_png(draw_residuals(folder, solution)))
    if options.json:
        paths = {"folder": folder.path, "file": out, "picture": picture, "earlier_file": kept}
        print(json.dumps(summary | {key: path and str(path) for key, path in paths.items()}))
    else:
        print(describe(summary))
        print(f"Wrote {out} and {picture}." + (f" The earlier calibration is now {kept}." if kept else ""))
