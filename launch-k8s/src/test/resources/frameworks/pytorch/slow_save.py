import signal
import sys
import time
from pathlib import Path


def save(number, frame):
    time.sleep(45)
    Path("output/checkpoint").write_text("saved")
    sys.exit(0)


signal.signal(signal.SIGTERM, save)
print("training")
time.sleep(600)
