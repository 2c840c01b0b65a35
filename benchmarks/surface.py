"""Time every public feature at a usual size and at ten times it, beside a floor or a peer.

The data is generated. A row gives our time over the yardstick's, our time and peak memory, and the
yardstick's time. A method that averages several partitions is set beside as many plain fits.
"""

import argparse
import os
import re

from cases import methods, processes, tools
from numba.core.event import install_recorder
from timing import best_time, peak_bytes

SECTIONS = {
    section.__name__: section
    for section in (
        *(methods.linear, methods.kernel, methods.stated, methods.prediction),
        *(methods.shapes, methods.problems),
        *(tools.readers, tools.statistics, tools.studies, tools.checking),
        *(tools.plots, tools.certificates, processes.commands, processes.starting),
    )
}


def measure(case, known):
    """Print the case's row. `known` holds the times of the yardsticks that cases share."""
    with install_recorder("numba:compiler_lock") as loading:
        ours = best_time(case.ours, 0.3)[0]
    if loading.buffer:
        ours = best_time(case.ours, 0.3)[0]
    is_process = isinstance(case.ours, processes.Process)
    peak = case.ours.peak_bytes() if is_process else peak_bytes(case.ours)
    if case.theirs not in known:
        known[case.theirs] = best_time(case.theirs, 0.3)[0]
    theirs = case.repeats * known[case.theirs]
    times = f"{1e3 * ours:9.1f} ms {peak / 2**20:7.1f} MiB {1e3 * theirs:9.1f} ms"
    yardstick = f"{case.repeats} × " * (case.repeats > 1) + case.yardstick
    print(f"  {ours / theirs:7.2f}x  {case.name:46} {times}  {yardstick}", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--named", default="", help="only cases that match this regular expression")
    parser.add_argument("--times", nargs="+", type=int, default=(1, 10), help="multiples of size")
    arguments = parser.parse_args()
    os.environ["LCFAMILY_COMPILE"] = "wait"
    for name in arguments.only:
        print(name)
        for times in arguments.times:
            known = {}
            for case in SECTIONS[name](times):
                if re.search(arguments.named, case.name):
                    if times == 1:
                        case.ours()  # for imports, and for a process to find its loops compiled
                    measure(case, known)


if __name__ == "__main__":
    main()
