from django.utils import timezone

from inbox.demo import history, show
from inbox.demo.inputs import opening_examples
from reviewqueue.audit import verifying
from reviewqueue.core.access import OPERATOR
from reviewqueue.insights import attention
from reviewqueue.insights.figures import Figures
from reviewqueue.models import Decision, Item, Policy
from reviewqueue.policies.definition import definition_of
from reviewqueue.policies.staffing import Staff
from reviewqueue.questions.cel.expression import evaluate


def test_the_demo_has_labelled_history_on_a_sound_record_and_a_policy_that_can_be_met(db, client):
    past = history.make(days=4)
    links = show.accounts_and_inboxes("https://agents.invalid", past)
    figures = Figures([past.pk], 5, timezone.now().date())
    policy = Policy.objects.get(inbox__slug="payments")
    terms = definition_of(policy)
    payments = [each.input["payment"] for each in opening_examples() if each.graph == "payment"]

    assert verifying.verify().events > 2 * Decision.objects.count()
    assert {(item.status, item.summary[:8]) for item in Item.objects.all()} == {
        ("delivered", "Example:")
    }
    assert all(rates.name.startswith("example-") for rates in figures.by_reviewer)
    signs = attention.by_person_and_action(OPERATOR, figures.period)
    assert {each.person for each in signs if each.bulk} == {history.HURRIED}
    assert all(each.timed + each.bulk == each.decisions for each in signs)
    assert sum(map(bool, figures.waits)) >= 3
    assert [evaluate(terms.when, {"args": each}) for each in payments] == [True, False]
    assert Staff(policy.inbox).shortfalls(terms) == []
    for name in ("manager", "director"):
        assert f"<span>{name}</span>" in client.get(links[name], follow=True).text
