"""Runs Yosys, and words its statistics as version 0.40 did, which is what the harnesses parse."""

import itertools
import re
import subprocess
import sys
from pathlib import Path

_COUNT = re.compile(
    r"^ +(\d+|-) ((?:public )?(?:wires|wire bits)|ports|port bits|memories|memory bits|processes|cells)$",
    re.M,
)


def _reworded(log: str) -> str:
    return _COUNT.sub(lambda line: f"   Number of {line[2] + ':':<18}{line[1].replace('-', '0'):>6}", log)


if __name__ == "__main__":
    done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, errors="replace")
    print(_reworded(done.stdout), end="")
    for option, name in itertools.pairwise(sys.argv):
        if option in ("-l", "-L") and (log := Path(name)).is_file():
            log.write_text(_reworded(log.read_text(errors="replace")))
    sys.exit(done.returncode)
