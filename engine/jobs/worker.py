"""Where a job runs. Each worker is a process of its own, so that a crash costs one job."""

import os
import signal
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from threading import Lock, Thread
from time import monotonic, sleep
from typing import Any, Protocol

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.backend import get_context

from engine.execution import execute
from engine.experiment import Context, Progress, Run
from engine.jobs.request import Request

POLL_SECONDS = 0.05
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Cancelled(Exception):
    """Nobody wanted the job any more."""


class WorkerLost(Exception):
    """The worker died. It is ready for another job."""


class Worker(Protocol):
    def run(self, request: Request, progress: Progress, wanted: Callable[[], bool]) -> Run:
        """Block until the run ends. Raises Cancelled soon after `wanted` turns false."""

    def close(self) -> None: ...


class ProcessWorker:
    def __init__(self) -> None:
        self._lock = Lock()
        self._closed = False
        self._start()

    def _start(self) -> None:
        context = get_context("loky")  # a fresh interpreter that does not run the entry script again
        self._reports, self._cancel = context.SimpleQueue(), context.Event()
        self._executor = ProcessPoolExecutor(
            max_workers=1,
            context=context,
            initializer=_set_up,
            initargs=(self._reports, self._cancel, os.getpid()),
            env=ONE_THREAD,
        )
        self._pid = self._executor.submit(os.getpid)

    @property
    def pid(self) -> int:
        return self._pid.result()

    def run(self, request: Request, progress: Progress, wanted: Callable[[], bool]) -> Run:
        self._cancel.clear()
        try:
            future = self._executor.submit(_work, request)
            while True:
                finished = wait([future], POLL_SECONDS).done
                while not self._reports.empty():
                    progress(*self._reports.get())
                if finished:
                    return future.result()
                if not wanted():
                    self._cancel.set()
        except BrokenProcessPool as error:
            with self._lock:
                if not self._closed:
                    self._executor.shutdown(kill_workers=True)
                    self._start()
            raise WorkerLost from error

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._executor.shutdown(kill_workers=True)


# The rest runs in the worker process.

_channel: dict[str, Any] = {}


def _set_up(reports: Any, cancel: Any, parent: int) -> None:
    _channel.update(reports=reports, cancel=cancel)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the server ends us
    Thread(target=_die_with, args=(psutil.Process(parent),), daemon=True).start()

    from engine import devices

    devices.warm_up()


def _die_with(parent: psutil.Process) -> None:
    with suppress(psutil.Error):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            sleep(0.5)
    os._exit(0)


def _work(request: Request) -> Run:
    reported = 0.0

    def progress(fraction: float, doing: str) -> None:
        nonlocal reported
        if _channel["cancel"].is_set():
            raise Cancelled
        if monotonic() - reported > POLL_SECONDS:
            reported = monotonic()
            _channel["reports"].put((fraction, doing))

    return execute(request.settings, Context(request.device, progress))
