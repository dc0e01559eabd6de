import pytest

from benchmarks.guards import GUARDS, ROOT


@pytest.mark.parametrize("guard", GUARDS, ids=lambda guard: guard.name)
def test_the_benchmark_can_still_find_and_remove_the_guard(guard):
    source = (ROOT / "reviewqueue" / guard.file).read_text()
    assert guard.removed_from(source) != source
