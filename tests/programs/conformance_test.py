"""SQLite's sqllogictest: every record of the sample must be right."""
import os
import subprocess
import sys

from common import SHARED, need_shared

need_shared()
sys.exit(subprocess.run([sys.executable, SHARED / "sqllogictest/run", os.environ["TABULA"]]).returncode)
