"""`calibrate`: finds where a camera is on the robot, from a printed board."""

import argparse

from play_cli.arguments import add_json, path

SUMMARY = "find a camera's pose from a printed board, live or from a folder"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source", nargs="?", metavar="DIR|CAMERA", help="a folder of captures or, with --rig, a camera's name"
    )
    add("--rig", type=path, metavar="FILE", help="take the captures now, while you guide this rig's arm")
    add("--print", type=path, metavar="FILE", dest="pdf", help="only write the board to print, as a PDF")
    add(
        "--board",
        metavar="TEXT",
        help="like 'chessboard 9x6 23.6mm' or 'apriltag 36h11 48mm'; 'charuco 7x5 36mm' by default",
    )
    add("--out", type=path, metavar="FILE", help="by default the rig's file, or else calibration/NAME.yaml")
    add(
        "--refine-intrinsics",
        action="store_true",
        help="also fit the lens, if the captures show it to be off",
    )
    add("--trust-board", action="store_true", help="keep the board's stated size, whatever the captures show")
    add_json(parser)
    add = parser.add_argument_group("for a folder").add_argument
    add("--mount", choices=("base", "tcp"), help="a fixed camera, or one on the hand; found out if not given")
    add("--poses-of", choices=("tcp", "flange"), help="whether the poses are of the fingertips or the flange")
    add("--intrinsics", type=path, metavar="FILE", help="a ROS, OpenCV or ViSP calibration file")


def run(options: argparse.Namespace) -> int:
    from play_cli.calibrate.command import calibrate

    calibrate(options)
    return 0
