"""`report`: sums up a play session."""

import argparse
import json

from play_core.store.report import summarise
from play_core.store.session import Session
from play_nodes.terminal import print_summary


def run(options: argparse.Namespace) -> int:
    summary = summarise(Session(options.session))
    if options.json:
        print(json.dumps(summary))
    else:
        print_summary(summary)
    return 0
