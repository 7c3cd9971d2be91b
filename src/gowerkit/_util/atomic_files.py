"""Writing a file so that readers see the old content or the new, never a part."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    if os.path.exists(path) and not os.path.isfile(path):
        yield Path(path)  # a pipe or device cannot be replaced
        return
    target = Path(path).resolve()
    draft = _draft_for(target)
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        os.replace(draft, target)
    except OSError as error:
        if error.filename not in (None, os.fspath(draft)):
            raise
        # NumPy's error for a full disk has no number.
        reason = error.strerror or f"could not be written; the disk may be full ({error})"
        raise OSError(error.errno, reason, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextmanager
def new_folder(path: PathLike) -> Iterator[Path]:
    """Yield a folder to fill, which gets the name `path` if the block succeeds."""
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, "already exists; remove it or choose another", path)
    draft = _draft_for(Path(path).resolve())
    draft.mkdir()
    try:
        yield draft
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _draft_for(target: Path) -> Path:
    return target.with_name(f".{os.urandom(6).hex()}.partial{target.suffix}")


def require_writable(path: PathLike) -> None:
    """Fail before the work, not after it, if the result would have nowhere to go."""
    folder = Path(path).resolve().parent
    if os.path.isdir(path):
        code = errno.EISDIR
    elif os.access(path if os.path.exists(path) else folder, os.W_OK):
        return
    else:
        code = errno.EACCES if folder.exists() else errno.ENOENT
    raise OSError(code, os.strerror(code), os.fspath(path))
