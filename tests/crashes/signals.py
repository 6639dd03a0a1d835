"""Signals that a training sends itself, so that each arrives at a known step."""

import os

from tp_rationale.reports.progress import TerminalProgress
from tp_rationale.store import folders


def send_at(number, phase, step):
    advanced = TerminalProgress.advanced

    def watching(self, *place):
        advanced(self, *place)
        if place[:2] == (phase, step):
            os.kill(os.getpid(), number)

    TerminalProgress.advanced = watching


def send_before_publishing(number):
    folders.publish = lambda *_: os.kill(os.getpid(), number)
