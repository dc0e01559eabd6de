"""What an admin should know of a policy that can still be saved."""

from reviewqueue.policies import reads
from reviewqueue.policies.definition import PolicyDefinition
from reviewqueue.policies.schedule import schedule_of
from reviewqueue.policies.staffing import Staff

TRUSTS_METADATA = (
    "Its condition reads metadata, which whoever starts a run can set. "
    "They could have their own request approved without a person."
)
NO_WORKING_HOURS = "This inbox has no working hours, so the deadline counts every hour."


def warnings_about(definition: PolicyDefinition, staff: Staff) -> list[str]:
    found, deadline = staff.shortfalls(definition), definition.deadline
    answers = (definition.automatic and definition.automatic.answer, deadline and deadline.default)
    # A choice that is named by its id may be an approval too.
    may_approve = any(each and each.verdict != "refuse" for each in answers)
    if may_approve and reads.variable(definition.when, "metadata"):
        found.append(TRUSTS_METADATA)
    if deadline and deadline.working_hours and not schedule_of(staff.inbox.pk):
        found.append(NO_WORKING_HOURS)
    return found
