"""The `kenang` command on a clock that runs some days ahead: shifted_kenang.py DAYS ARGUMENTS..."""

import sys
from datetime import UTC, datetime, timedelta

from bot.cli.main import app

shift = timedelta(days=float(sys.argv.pop(1)))
app(prog_name="kenang", obj=lambda: datetime.now(UTC) + shift)
