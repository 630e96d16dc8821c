import subprocess
import sys

QUIET_SERVER = """
import threading, weakref
from common import memory

class Cycle:
    def __init__(self):
        self.itself = self

memory.COLLECT_SECONDS = 0.01
memory.stay_level()
freed = threading.Event()
weakref.finalize(Cycle(), freed.set)
assert freed.wait(20)
"""


def test_a_quiet_server_frees_its_garbage():
    assert subprocess.run([sys.executable, "-c", QUIET_SERVER]).returncode == 0
