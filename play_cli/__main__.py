import sys

from play_cli.main import main

sys.exit(main())
