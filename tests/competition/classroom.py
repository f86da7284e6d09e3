"""What the tests of a competition share."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pandas as pd

DEADLINE = datetime(2100, 5, 17, 17, tzinfo=UTC)


class Clock:
    def __init__(self):
        self.now = datetime(2100, 5, 1, 12, tzinfo=UTC)

    def __call__(self):
        return self.now


def answers(path):
    """The hidden table, read behind the competition's back."""
    with closing(sqlite3.connect(path)) as database:
        return pd.read_sql("SELECT * FROM test ORDER BY id", database)


def missing_by(path, public, private=None):
    """A submission whose public and private RMSE are these."""
    hidden = answers(path)
    misses = hidden["is_public"].map({1: public, 0: public if private is None else private})
    return pd.DataFrame({"Id": hidden["id"], "Prediction": hidden["value"] + misses})
