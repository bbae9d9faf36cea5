import hashlib
from pathlib import Path

HERE = Path(__file__).parent


def test_no_released_migration_has_changed():
    """A change of schema is a new migration, whose lines are added with `sha256sum`."""
    released = {
        name: digest for digest, name in map(str.split, (HERE / "released.txt").read_text().splitlines())
    }
    files = (HERE.parents[1] / "migrations/versions").glob("*.sql")
    assert {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files} == released
