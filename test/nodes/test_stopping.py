import subprocess
import sys

SIGNALLED_IN_A_FINALISER = """
import signal, time
from play_nodes.stopping import StopRequest

class Doomed:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

StopRequest()
try:
    Doomed()
    time.sleep(20)
except KeyboardInterrupt:
    print("stopped")
"""


def test_a_signal_that_comes_while_a_finaliser_runs_is_not_lost():
    done = subprocess.run([sys.executable, "-c", SIGNALLED_IN_A_FINALISER], capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"stopped\n", b"")
