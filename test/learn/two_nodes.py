"""Runs a Ray cluster of two nodes until its input ends, and prints the address. For loopback alone."""

import subprocess
import sys

from ray.cluster_utils import Cluster

subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
node = {"num_cpus": 1, "object_store_memory": 200_000_000, "include_dashboard": False}
cluster = Cluster(initialize_head=True, head_node_args=node)
try:
    cluster.add_node(**node)
    print(cluster.address, flush=True)
    sys.stdin.read()
finally:
    cluster.shutdown()
