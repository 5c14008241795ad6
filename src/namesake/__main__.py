import sys

from namesake.cli import main

sys.exit(main())
