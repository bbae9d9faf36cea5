import re
import subprocess
import sys
from pathlib import Path


def test_the_example_in_the_manual_runs(tmp_path, embedder):
    page = (Path(__file__).parents[2] / "docs/stability.md").read_text()
    [example] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    assert printed == "My dog is called Bimo.\n"
