"""What an expression may cost. A step is about a microsecond of work.

Steps are counted and not timed, so that a question gets the same result on a busy machine.
"""

from reviewqueue.questions.cel.errors import OverBudget

STEPS = 1_000_000
# How much one step pays for. Building costs more than reading, since it takes memory.
CHARACTERS_READ = 256
CHARACTERS_BUILT = 32
CHARACTERS_OF_A_DURATION = 16
ELEMENTS = 4


class Budget:
    def __init__(self) -> None:
        self.left = STEPS

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise OverBudget(f"needs more than its budget of {STEPS:,} steps for this question")
