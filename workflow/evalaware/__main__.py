import sys

from evalaware.cli import main

sys.exit(main())
