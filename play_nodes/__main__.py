"""Starts one node: `python -m play_nodes NAME --session DIR`."""

import gc
import importlib
import signal
import sys

from play_core.collector import collector_paused
from play_nodes.graph import NODES, show_life, stop_with_launcher

# Both come before the node's imports, which take seconds, and during which it can simply end.
signal.signal(signal.SIGINT, signal.SIG_DFL)
stop_with_launcher()

if len(sys.argv) < 2 or sys.argv[1] not in NODES:
    sys.exit(f"usage: python -m play_nodes {'|'.join(NODES)} --session DIR")
name = sys.argv.pop(1)
show_life(name)
with collector_paused():
    kind = getattr(importlib.import_module(f"play_nodes.{name}"), f"{name.capitalize()}Node")
    gc.freeze()
importlib.import_module("play_nodes.node").run_node(kind)
