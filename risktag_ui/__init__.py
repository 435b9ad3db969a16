"""What people touch: the command line and the demo."""

import signal
import sys

# SIGHUP tells a worker to load its model again, and by default ends a process. This is the first of our code to run,
# a second or more before the worker has its own handler. The model is loaded after that, so no request is missed.
if sys.argv[1:2] == ["serve"] and hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
