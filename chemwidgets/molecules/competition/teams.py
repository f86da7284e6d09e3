"""Teams and their passcodes. A passcode is shown once; the file keeps only its salted hash."""

import hashlib
import secrets
import sqlite3
import unicodedata
from dataclasses import dataclass, field

from chemwidgets.common.errors import InputError
from chemwidgets.molecules.learners.recipes import BASELINES

_LONGEST_NAME = 60
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"  # nothing that reads like something else
_GROUPS, _GROUP_LENGTH = 3, 4
_HASH_ROUNDS = 10_000  # few, since a passcode is 59 random bits and never a person's choice


@dataclass(frozen=True)
class Team:
    """A team that has signed in. It is valid until the team is given a new passcode."""

    id: int
    name: str
    digest: bytes = field(repr=False)


def _key(name: str) -> str:
    """What stays of a name however it is typed."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _hashed(passcode: str, salt: bytes) -> bytes:
    letters = "".join(filter(str.isalnum, passcode.casefold()))
    return hashlib.pbkdf2_hmac("sha256", letters.encode(), salt, _HASH_ROUNDS)


def _find(database: sqlite3.Connection, name: str) -> tuple[int, str, bytes, bytes] | None:
    key = _key(name)
    found = database.execute("SELECT id, name, salt, digest FROM teams WHERE key = ?", [key * key.isprintable()])
    return next(found, None)


def add_team(database: sqlite3.Connection, name: str) -> str:
    """Enter a team, and return its passcode."""
    name = " ".join(name.split())
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise InputError(f"A team's name takes 1 to {_LONGEST_NAME} visible characters. Change {name[:80]!r}.")
    if _key(name) in map(_key, BASELINES.values()) or _find(database, name):
        raise InputError(f"The name {name!r} is taken, so no team was added. Choose another.")
    database.execute("INSERT INTO teams (name, key, salt, digest) VALUES (?, ?, x'', x'')", [name, _key(name)])
    return new_passcode(database, name)


def new_passcode(database: sqlite3.Connection, name: str) -> str:
    if (found := _find(database, name)) is None:
        raise InputError(f"There is no team {name!r}. Check its name in the exported results.")
    passcode = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(_GROUP_LENGTH)) for _ in range(_GROUPS))
    salt = secrets.token_bytes(16)
    database.execute("UPDATE teams SET salt = ?, digest = ? WHERE id = ?", [salt, _hashed(passcode, salt), found[0]])
    return passcode


def sign_in(database: sqlite3.Connection, name: str, passcode: str) -> Team:
    if found := _find(database, name):
        number, stored_name, salt, digest = found
        if secrets.compare_digest(_hashed(passcode, salt), digest):
            return Team(number, stored_name, digest)
    raise InputError("That team name and passcode do not match. Check both, or ask your teacher for a new passcode.")


def is_signed_in(database: sqlite3.Connection, team: Team) -> bool:
    return bool(database.execute("SELECT 1 FROM teams WHERE id = ? AND digest = ?", [team.id, team.digest]).fetchone())
