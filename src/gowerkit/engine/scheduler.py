"""Runs short tasks on threads, with room between them for progress and Ctrl-C."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from ..errors import GowerError, check_count
from ..machine import usable_cpus

Task = TypeVar("Task")
Progress = bool | Callable[[int, int], object] | None


class Scheduler:
    """Threads live for one `run` only, so there is no pool to share or to lose in a fork."""

    def __init__(self, threads: int | None = None, progress: Progress = False) -> None:
        self.threads = usable_cpus() if threads in (None, -1) else check_count("threads", threads)
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise GowerError(
                f"progress must be True, False or a function of (done, total), not {progress!r}."
            )
        self.progress = progress
        self.stopped = False  # by an error or Ctrl-C; a long task may look here to end early

    def quiet(self) -> "Scheduler":
        """The same threads, for a step that should not show progress of its own."""
        return Scheduler(self.threads)

    def run(self, work: Callable[[Task], object], tasks: Sequence[Task]) -> None:
        """Call `work` on every task. The calling thread works too, and alone reports progress."""
        waiting, lock = iter(tasks), threading.Lock()
        done = 0

        def drain(report: Callable[[int], object]) -> None:
            nonlocal done
            try:
                while not self.stopped:
                    with lock:
                        task = next(waiting, None)
                    if task is None:
                        return
                    work(task)
                    with lock:
                        done += 1
                    report(done)
            except BaseException:
                self.stopped = True
                raise

        with self.reporting(len(tasks)) as report:
            helpers = min(self.threads, len(tasks)) - 1
            if helpers < 1:
                return drain(report)
            with ThreadPoolExecutor(helpers, "gowerkit") as pool:
                try:
                    futures = [pool.submit(drain, _ignore) for _ in range(helpers)]
                    drain(report)
                    for future in futures:
                        future.result()
                except BaseException:
                    self.stopped = True
                    raise
            report(done)

    @contextmanager
    def reporting(self, total: int) -> Iterator[Callable[[int], object]]:
        """Yield a function to call with the number of steps done."""
        progress = self.progress
        if callable(progress):
            yield lambda done: progress(done, total)
        elif progress:
            from tqdm.auto import tqdm

            with tqdm(total=total, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
                yield lambda done: bar.update(done - bar.n)
        else:
            yield _ignore


def _ignore(done: int) -> None:
    pass


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """0 to total, cut into (start, stop) pieces of the given size."""
    return [(start, min(start + size, total)) for start in range(0, total, size)]
