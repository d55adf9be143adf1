import sys

from domiknows_lite.cli.main import main

sys.exit(main())
