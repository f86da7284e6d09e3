"""The generated token, kept so that a link, and the work in the tabs that opened it, outlive a restart."""

import hashlib
import logging
import secrets
import tempfile
from pathlib import Path

import platformdirs


def kept_token(address: str, *, renew: bool = False) -> str:
    """This user's token for an address, made on first use."""
    folder = platformdirs.user_state_path("chemwidgets", appauthor=False) / "tokens"
    path = folder / hashlib.sha256(address.encode()).hexdigest()[:32]
    fresh = secrets.token_urlsafe(24)
    try:
        if not renew and path.exists() and (kept := path.read_text(errors="replace").strip()):
            return kept
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as stream:  # for its owner alone
            stream.write(fresh)
        Path(stream.name).replace(path)
    except OSError as error:
        logging.getLogger("chemwidgets").warning(
            "The token cannot be kept in %s (%s), so this link will not work after a restart.", folder, error.strerror
        )
    return fresh
