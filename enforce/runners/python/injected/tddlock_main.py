"""The main module of a unittest run. `sitecustomize` has imported all that it needs."""

import sys
from importlib.util import find_spec

from tddlock_discover import run_test_files

if __name__ == "__main__":
    sys.argv[:] = ["python -m unittest"]
    # Under this name, a child process of multiprocessing does not import the main module.
    globals()["__spec__"] = find_spec("unittest.__main__")
    sys.exit(not run_test_files())
