"""`report`: sums up a play session, writes its page, or replays it."""

import argparse
import json
import subprocess

from play_core.errors import BadInput
from play_core.store.report import summarise
from play_core.store.selection import BagFinder
from play_core.store.session import Session
from play_nodes.terminal import meter, print_summary, say

_REPLAYED = 10


def run(options: argparse.Namespace) -> int:
    summary = summarise(session := Session(options.session))
    if options.view is None and (options.follow or options.attempts):
        raise BadInput("--follow and --attempts: are only for --view")
    if options.html:
        from play_core.page.page import write_page

        with meter(summary["attempts"]) as shown:
            shown.status("gathering the pictures")
            write_page(session, BagFinder(options.bags), options.html, shown.count)
        say(f"The page is {options.html}.")
    if options.json:
        print(json.dumps(summary), flush=True)
    elif not options.follow:
        print_summary(summary)
    return 0 if options.view is None else _view(session, options)


def _view(session: Session, options: argparse.Namespace) -> int:
    from play_cli.view import viewer_command

    arguments = []
    if not options.follow:
        recorded = BagFinder(options.bags).recorded(session)
        first, last = options.attempts or (len(recorded) - _REPLAYED + 1, len(recorded))
        arguments = [
            str(one.bag.absolute()) for one in recorded if one.bag and first <= one.attempt.number <= last
        ]
        if not arguments:
            raise BadInput(
                f"{session.folder}: has no bag of those attempts; see --attempts, --bags and --follow"
            )
    if is_saved := options.view is not True:
        if not options.view.parent.is_dir() or options.view.suffix != ".rrd":
            raise BadInput(f"--view: {options.view}: name a file that ends in .rrd, in a folder that exists")
        arguments.append(f"--save={options.view.absolute()}")
    return subprocess.run(viewer_command(session.folder, arguments, not is_saved), check=False).returncode
