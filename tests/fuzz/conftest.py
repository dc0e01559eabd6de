"""Short and always the same by default. `bin/bench fuzzing` runs these longer, from any seed."""

import logging
import os
import signal
import traceback
from contextlib import contextmanager
from random import Random

import pytest

SCALE = int(os.environ.get("REVIEW_INBOX_TEST_FUZZ_SCALE", "1"))
SEED = os.environ.get("REVIEW_INBOX_TEST_FUZZ_SEED", "0")
# Of this process's own work, so a busy machine does not count. Inputs take milliseconds.
HANG_SECONDS = 20


class Hang(BaseException):
    """Not an Exception, or a parser's last resort would swallow it."""


class Fuzz(logging.Handler):
    """Keeps the shortest input for each place that raised, hung or logged an error."""

    def __init__(self, name):
        super().__init__(logging.ERROR)
        self.random = Random(f"{SEED} {name}")
        self.faults, self.input = {}, None

    def rounds(self, number):
        return range(number * SCALE)

    @contextmanager
    def trying(self, input, *refusals):
        self.input = input
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        try:
            yield
        except refusals:
            pass
        except (Exception, Hang) as error:
            self._keep(error)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def emit(self, record):
        self._keep(record.exc_info[1] if record.exc_info else AssertionError(record.getMessage()))

    def _keep(self, error):
        frames = traceback.extract_tb(error.__traceback__)
        ours = [each for each in frames if "site-packages" not in each.filename][-3:]
        place = "".join(traceback.format_list(ours)) + type(error).__name__
        report = f"{place}: {str(error)[:300]!a}\nInput: {self.input!a}"
        self.faults[place] = min(self.faults.get(place, report), report, key=len)

    def finish(self):
        if self.faults:
            pytest.fail("\n\n".join(each[:2500] for each in self.faults.values()), pytrace=False)


@pytest.fixture
def fuzz(request):
    def hang(*_):
        raise Hang

    running = Fuzz(request.node.name)
    before = signal.signal(signal.SIGVTALRM, hang)
    logging.getLogger().addHandler(running)
    yield running
    logging.getLogger().removeHandler(running)
    signal.signal(signal.SIGVTALRM, before)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    if running := getattr(item, "funcargs", {}).get("fuzz"):
        running.finish()
    return result
