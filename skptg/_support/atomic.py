"""Writing a file whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_draft_folders: set[Path] = set()


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path of the same name, which replaces `path` only if the block succeeds.

    The draft has a folder to itself, which is removed with whatever else is put there.
    """
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if target.exists() and not target.is_file():
        raise OSError(f"Cannot write {path}: it is not a regular file.")
    folder = target.with_name(f".skptg-{uuid4().hex[:12]}")
    _draft_folders.add(folder)
    try:
        folder.mkdir(mode=0o700)
        draft = folder / Path(path).name
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.errno in _NO_ROOM and error.filename is None:
            error.filename = os.fspath(path)
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _draft_folders.discard(folder)


def remove_drafts() -> None:
    """Remove every unfinished file, for a process that is about to be killed."""
    for folder in list(_draft_folders):
        shutil.rmtree(folder, ignore_errors=True)
