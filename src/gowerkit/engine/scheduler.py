"""Runs short tasks on threads, with room between them for progress and Ctrl-C."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import TypeVar

from .._util.machine import usable_cpus
from ..errors import GowerError, check_count

Task = TypeVar("Task")
Result = TypeVar("Result")
Progress = bool | Callable[[int, int], object] | None

# Work is measured as pairs times Plan.cost. Both sizes are rules of thumb.
TASK_WORK = 300_000_000  # about 10 ms
THREAD_WORK = 10_000_000  # less is done before a thread has started

_TICKS = 10_000
_BAR = "{l_bar}{bar}| {elapsed}<{remaining}"
_LONGEST_STILL = 0.1  # seconds
_PATIENCE = 0.1  # seconds; on Windows, Ctrl-C is only noticed between waits


class Scheduler:
    """Threads live for one `run` only, so there is no pool to share or to lose in a fork.

    A task may run tasks of its own on a child scheduler, which borrows the job's idle threads.
    """

    def __init__(self, threads: int | None = None, progress: Progress = False) -> None:
        self.threads = usable_cpus() if threads in (None, -1) else check_count("threads", threads)
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise GowerError(
                f"progress must be True, False or a function of (done, total), not {progress!r}."
            )
        self.progress = progress
        self.stopped = False  # by an error or Ctrl-C; a long task may look here to end early
        self._parent: Scheduler | None = None
        self._meter: _Meter | None = None
        self._idle = _Idle(self.threads - 1)

    def quiet(self) -> "Scheduler":
        """The same threads, for a step that should not show progress of its own."""
        return self._child(False)

    def shared_by(self, tasks: int) -> "Scheduler":
        """A quiet scheduler for use within each of that many long tasks, which run at once."""
        child = self._child(False)
        child.threads = max(1, self.threads // tasks)
        return child

    def _child(self, progress: Progress) -> "Scheduler":
        child = Scheduler(self.threads, progress)
        child._parent, child._idle = self, self._idle
        return child

    def _show_life(self, _: int) -> None:
        """A step without progress of its own keeps the whole job's moving, and ends with it."""
        if self._parent and self._parent.stopped:
            raise CancelledError
        if self._parent:
            self._parent._show_life(0)
        elif self._meter:
            self._meter.report(0)

    def run(
        self, work: Callable[[Task], object], tasks: Sequence[Task], at_once: int | None = None
    ) -> None:
        """Call `work` on every task. The calling thread works too, and alone reports progress."""
        waiting, lock = deque(tasks), threading.Lock()
        done, futures = 0, list[Future[None]]()

        def drain(report: Callable[[int], object]) -> None:
            nonlocal done
            try:
                while not self.stopped:
                    with lock:
                        if not waiting:
                            return
                        task = waiting.popleft()
                    work(task)
                    with lock:
                        done += 1
                    report(done)
            except BaseException as error:
                if not (self.stopped and isinstance(error, CancelledError)):  # by another's error
                    self.stopped = True
                    raise

        def assist() -> None:
            try:
                drain(_ignore)
            finally:
                self._idle.add(1)

        def recruit() -> None:
            """Short tasks may all be taken before the last helper has started."""
            while waiting and len(futures) < helpers and self._idle.take():
                futures.append(pool.submit(assist))

        def carry_on(done: int) -> None:
            report(done)
            recruit()

        with self.reporting(len(tasks)) as report:
            helpers = min(at_once or self.threads, self.threads, len(tasks)) - 1
            if helpers < 1:
                return drain(report)
            with ThreadPoolExecutor(helpers, "gowerkit") as pool:
                try:
                    recruit()
                    drain(carry_on)
                    with self._idle.lending():
                        while wait(futures, _PATIENCE).not_done:
                            report(done)
                    for future in futures:
                        future.result()
                except BaseException:
                    self.stopped = True
                    raise
            report(done)

    def map(
        self, work: Callable[[Task], Result], tasks: Sequence[Task], at_once: int | None = None
    ) -> list[Result]:
        """`run`, with the results in the tasks' order. Of their errors, the first is raised."""
        results: dict[int, Result] = {}
        errors: dict[int, GowerError] = {}

        def keep(at: int) -> None:
            try:
                results[at] = work(tasks[at])
            except GowerError as error:
                errors[at], self.stopped = error, True

        self.run(keep, range(len(tasks)), at_once)
        if errors:
            raise errors[min(errors)]
        return [results[at] for at in range(len(tasks))]

    def for_work(self, work: float) -> "Scheduler":
        """A quiet scheduler, on one thread if the work would be done before another started."""
        return self.quiet() if work > THREAD_WORK else Scheduler(1)

    def stages(self, count: int) -> Generator["Scheduler", None, None]:
        """A scheduler for each of several steps, which report as shares of one progress."""
        with self.reporting(count * _TICKS) as report:

            def advance(stage: int, done: int, total: int) -> None:
                report(stage * _TICKS + done * _TICKS // max(total, 1))

            for stage in range(count):
                yield self._child(partial(advance, stage))
                advance(stage, 1, 1)

    @contextmanager
    def whole_job(self) -> Iterator["Scheduler"]:
        """One progress from here to the end, which quiet steps keep moving too."""
        stages = self.stages(1)
        with closing(stages):
            yield next(stages)
            next(stages, None)

    @contextmanager
    def reporting(self, total: int) -> Iterator[Callable[[int], object]]:
        """Yield a function to call with the number of steps done."""
        progress = self.progress
        if not progress:
            yield self._show_life
            return
        with ExitStack() as stack:
            if not callable(progress):
                from tqdm.auto import tqdm

                bar = stack.enter_context(tqdm(total=total, bar_format=_BAR, miniters=1))
                progress = lambda done, _: bar.update(done - bar.n)  # noqa: E731
            stack.callback(setattr, self, "_meter", self._meter)
            self._meter = _Meter(progress, total)
            yield self._meter.report


class _Idle:
    """How many more threads a job may start."""

    def __init__(self, count: int) -> None:
        self._count, self._lock = count, threading.Lock()

    def add(self, count: int) -> None:
        with self._lock:
            self._count += count

    def take(self) -> bool:
        with self._lock:
            is_free = self._count > 0
            self._count -= is_free
        return is_free

    @contextmanager
    def lending(self) -> Iterator[None]:
        """While the calling thread only waits."""
        self.add(1)
        try:
            yield
        finally:
            self.add(-1)


class _Meter:
    """Progress that never goes back, and creeps on if it has stood still."""

    def __init__(self, show: Callable[[int, int], object], total: int) -> None:
        self._show, self._total, self._done = show, total, 0
        self._thread, self._moved = threading.get_ident(), time.monotonic()

    def report(self, done: int) -> None:
        if threading.get_ident() != self._thread:
            return
        now = time.monotonic()
        creeps = now - self._moved > _LONGEST_STILL and self._done + 1 < self._total
        if done > self._done or creeps:
            self._done, self._moved = max(done, self._done + 1), now
            self._show(self._done, self._total)


def _ignore(done: int) -> None:
    pass


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """0 to total, cut into (start, stop) pieces of the given size."""
    return [(start, min(start + size, total)) for start in range(0, total, size)]
