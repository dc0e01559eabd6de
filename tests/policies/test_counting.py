from hypothesis import given, settings
from hypothesis import strategies as st

from reviewqueue.policies.counting import Approver, Count, stages_of
from reviewqueue.policies.definition import ApprovalStage, PolicyDefinition

stages = st.lists(st.builds(ApprovalStage, st.sampled_from("abc"), st.integers(1, 2)), max_size=3)
definition = st.builds(
    PolicyDefinition, st.just("p"), approvals=st.integers(0, 4), stages=stages.map(tuple)
)
people = st.lists(st.frozensets(st.sampled_from("abc")), min_size=5, max_size=5)


def satisfies(policy, counted):
    """Worked out for one policy alone: its stages in order, by different people."""
    wanted = [stage.group for stage in policy.stages for _ in range(stage.approvals)]
    for person in counted:
        if wanted and wanted[0] in person.groups:
            wanted.pop(0)
    return not wanted and len({person.name for person in counted}) >= policy.approvals


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(definition, min_size=1, max_size=3), people, st.lists(st.integers(0, 4), max_size=25)
)
def test_a_complete_count_satisfies_every_policy_on_its_own(policies, groups, order):
    everyone = {str(n): Approver(str(n), each) for n, each in enumerate(groups)}

    def members(group):
        return {name for name, each in everyone.items() if not group or group in each.groups}

    count = Count(stages_of(policies), ["0"], members)
    possible = count.shortfall() is None
    for n in order:
        count.add(everyone[str(n)])
        assert (count.shortfall() is None) == possible, "An approval left too few for the rest."

    assert len(set(count.names)) == len(count.names)
    assert "0" not in count.names
    if count.current is None:
        assert all(satisfies(each, [everyone[name] for name in count.names]) for each in policies)


def test_policies_share_approvals_and_keep_their_order():
    directors = PolicyDefinition("a", stages=(ApprovalStage("directors", 2),))
    both = PolicyDefinition("b", stages=(ApprovalStage("managers"), ApprovalStage("directors")))

    assert stages_of([directors, both, PolicyDefinition("c", approvals=4)]) == [
        ApprovalStage("managers", 1),
        ApprovalStage("directors", 2),
        ApprovalStage("", 1),
    ]
    assert stages_of([PolicyDefinition("d", priority=5)]) == []
