"""For the tests' runs of Ansible, which last seconds and would spend a sixth of that on collecting garbage."""

import atexit
import gc

gc.disable()
# Or Python would collect once more as it ends.
atexit.register(gc.freeze)
