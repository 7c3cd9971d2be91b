"""How much of a job more threads cannot shorten, measured on one processor (Linux).

The job is told that it has 16 threads, and its tasks run in turn and are timed. Each run of tasks
then counts for as long as 16 threads would need for it, and at least for as long as it held the
GIL. All else counts in full. The share is the one for which Amdahl's law gives the same gain, so
too few tasks, unequal ones and the GIL all raise it. Contention for memory is not seen.
"""

import ctypes
import heapq
import resource
import signal
import time
from contextlib import contextmanager
from unittest import mock

import numba
import numpy as np
from numba.extending import intrinsic
from threadpoolctl import threadpool_limits

from gowerkit.engine.scheduler import Scheduler

MANY = 16
_THREAD_START = 150e-6  # seconds, as measured with tasks that only sleep

_samples = np.zeros(2, np.int64)  # without the GIL, and with it
_ADDRESS = _samples.ctypes.data


def serial_share(job):
    """Of a function of the number of threads."""
    model = Model()
    with model.standing_in():
        start = time.process_time()
        job(MANY)
        whole = time.process_time() - start
    return (MANY * (whole - model.saved) / whole - 1) / (MANY - 1)


class Model:
    saved = 0.0  # seconds that the threads would have saved so far
    spread = 0.0  # the system's seconds that runs have accounted for

    @contextmanager
    def standing_in(self):
        def run(scheduler, work, tasks, at_once=None):
            self.run(min(scheduler.threads, at_once or MANY), work, tasks)

        with mock.patch.object(Scheduler, "run", run), threadpool_limits(1), sampling_the_gil():
            yield

    def run(self, threads, work, tasks):
        """Each task goes to the first thread that is free. It may run tasks of its own, and by
        Brent's bound the work that it so hands out delays the whole run.

        The system's time is mostly for fresh pages. It falls to whichever task touches them first,
        which here is too often the first task, so it is spread evenly.
        """
        saved, samples, start = self.saved, _samples.copy(), time.process_time()
        ends, last, system = [helper * _THREAD_START for helper in range(threads)], 0.0, 0.0
        for task in tasks:
            began, paging = time.process_time() - self.saved, _system_time() - self.spread
            work(task)
            paging = _system_time() - self.spread - paging
            end = ends[0] + max(0.0, time.process_time() - self.saved - began - paging)
            heapq.heapreplace(ends, end)
            last, system = max(last, end), system + paging
        whole, (free, held) = time.process_time() - start, _samples - samples
        last += system / min(threads, max(1, len(tasks))) + (self.saved - saved) / MANY
        if min(threads, len(tasks)) > 1:
            self.spread += system
            self.saved = saved + whole - max(last, whole * held / max(1, free + held), whole / MANY)


def _system_time():
    return resource.getrusage(resource.RUSAGE_SELF).ru_stime


@contextmanager
def sampling_the_gil():
    """Python's own signal handlers wait for the GIL, so this one is compiled."""
    holds_gil = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))

    @numba.cfunc("void(intc)")
    def count(_):
        numba.carray(_pointer(_ADDRESS), 2)[holds_gil()] += 1

    ctypes.CDLL(None).signal(signal.SIGPROF, ctypes.c_void_p(count.address))
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, signal.SIG_IGN)


@intrinsic
def _pointer(typing, address):
    def lower(context, builder, signature, values):
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return numba.types.CPointer(numba.int64)(address), lower
