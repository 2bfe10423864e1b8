"""Lets an installed hook start tdd through its own interpreter, whatever PATH holds."""

import sys

from enforce.entry import main

sys.exit(main())
