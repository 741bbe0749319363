"""How fast review answers in a large install.

python -m benchmarks.review_speed [--rows 2000000] [--bulk 50000]
"""

import argparse

from benchmarks import install

# isort: split
from benchmarks.timing import milliseconds, seconds
from core.jobs.models import Job
from core.jobs.runner import run_in_process
from transactions.ledger.models import Action, Customer, Transaction
from transactions.review.bulk_edit import count_selection, load_selection
from transactions.review.queue import build_queue
from transactions.review.tasks import learn_from_labels
from transactions.review.undo_actions import undo

HTMX = {"HX-Request": "true", "HX-Target": "review-panel"}


def answered(response, status=200):
    assert response.status_code == status, response.text[:500]
    return response


def report(what, figure, target, unit):
    print(f"{what:52} {figure:9,.1f} {unit:2}  target {target:,} {unit}{'' if figure < target else '  MISSED'}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--bulk", type=int, default=50_000)
    asked = parser.parse_args()
    install.build(asked.rows)
    client, analyst = install.client("analyst"), install.user("analyst")
    earlier = Action.objects.order_by("pk").values_list("pk", flat=True).last() or 0
    print(
        f"{Transaction.objects.count():,} rows of {Customer.objects.count():,} customers. Times are 95th percentiles."
    )

    report(
        "Open the queue, seeing all customers",
        milliseconds(lambda: answered(client.get("/review/")))[1],
        200,
        "ms",
    )
    payments = Transaction.objects.pending().filter(amount__lt=0)
    rows = iter(payments.order_by("-pk").values_list("pk", flat=True)[:2100:100])

    def correct_a_row():
        answered(client.post(f"/review/transactions/{next(rows)}/label/", {"category": "RENT"}, headers=HTMX))

    report("Correct a row", milliseconds(correct_a_row)[1], 100, "ms")
    groups = iter(build_queue(Customer.objects.order_by("pk")[0]).groups)

    def settle_a_group():
        group = next(groups)
        answered(client.post("/review/settle/", {"ids": group.joined_ids, "category": group.example.category_id}))

    report("Settle a group", milliseconds(settle_a_group)[1], 100, "ms")
    jobs = iter(learn_from_labels.jobs().unfinished().values_list("pk", flat=True))
    teaching = milliseconds(lambda: run_in_process(Job.objects.filter(pk=next(jobs))))
    report("Teach the model, in a warm worker", teaching[1], 2000, "ms")

    last = payments.order_by("date").values_list("date", flat=True)[asked.bulk - 1]
    url = f"/transactions/edit/?direction=out&status=pending&date_to={last}"
    counted = count_selection(load_selection(payments.filter(date__lte=last)))
    edit = {"change": "category", "category": "RENT", "stamp": counted.stamp}
    report(f"Bulk edit of {counted.rows:,} rows", seconds(lambda: answered(client.post(url, edit), 302)), 5, "s")

    done = list(Action.objects.filter(pk__gt=earlier).order_by("-pk"))
    print(f"{'Undo it':52} {seconds(lambda: undo(done[0], by=analyst)):9,.1f} s")
    for action in done[1:]:
        undo(action, by=analyst)
    learn_from_labels.jobs().unfinished().delete()


if __name__ == "__main__":
    main()
