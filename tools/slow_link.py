#!/usr/bin/env python3
"""Runs a command behind a slow link: slow_link.py ROUND_TRIP_MS MEGABITS COMMAND...

Give it to Framerace as --via 'tools/slow_link.py 40 100'.
"""

import os
import queue
import subprocess
import sys
import threading
import time


def carry(source: int, target: int, delay: float, bytes_per_second: float) -> None:
    """Passes bytes on no faster than the link takes them, and each after the delay."""
    under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def take() -> None:
        free_at = 0.0
        while chunk := os.read(source, 1 << 16):
            free_at = max(free_at, time.monotonic()) + len(chunk) / bytes_per_second
            under_way.put((free_at + delay, chunk))
            # A router's queue holds about as much as the link does.
            time.sleep(max(0.0, free_at - delay - time.monotonic()))
        under_way.put((0.0, b""))

    threading.Thread(target=take, daemon=True).start()
    with open(target, "wb") as stream:
        while (arrival := under_way.get())[1]:
            time.sleep(max(0.0, arrival[0] - time.monotonic()))
            stream.write(arrival[1])
            stream.flush()


def main() -> int:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    link = (float(sys.argv[1]) / 2000, float(sys.argv[2]) * 1e6 / 8)
    its_input, to_it = os.pipe()
    from_it, its_output = os.pipe()
    command = subprocess.Popen(sys.argv[3:], stdin=its_input, stdout=its_output)
    os.close(its_input)
    os.close(its_output)
    threading.Thread(target=carry, args=(0, to_it, *link), daemon=True).start()
    carry(from_it, 1, *link)
    return command.wait()


if __name__ == "__main__":
    sys.exit(main())
