"""`python -m twinshutter` is the `twinshutter` command."""

import sys

from twinshutter.cli.main import main

sys.exit(main())
