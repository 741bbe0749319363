"""The steps from an application to its monitoring, through pages and the API, with a usual and a tenfold pack.

python -m benchmarks.lending_work [--cases 5000]

`--cases` other cases are stored first. Times leave out the jobs that follow a request.
"""

from benchmarks import install  # isort: skip

import argparse
from functools import partial

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from benchmarks.reports import add_cases
from benchmarks.small_files import by_month, pdf_statement
from benchmarks.timing import timed
from casemanager.install import prepare
from core.jobs.models import Job
from core.jobs.runner import run_in_process
from lending.cases.models import Case
from lending.intake.incoming_mail import store_mail
from ml.simulator.simulate import simulate
from tests.mail_servers import mail


def pack(months, seed):
    simulation = simulate(customers=1, months=months, seed=seed, end=install.END, scenarios=["healthy"], simple=True)
    business = simulation.businesses[0]
    rows = simulation.rows.filter(account=(account := business.accounts[0]).number)
    return business.customer, {
        f"{at}.pdf": pdf_statement(business, account, one) for at, one in enumerate(by_month(rows))
    }


def steps(months, seed):
    """The seconds that each took, by its title."""
    name, files = pack(months, seed)
    analyst, phone = install.client("analyst"), Client(SERVER_NAME="localhost")

    def step(title, call):
        answer, seconds = timed(call)
        assert getattr(answer, "status_code", 200) < 400, (title, answer.content[:300])
        times[title] = seconds
        return answer

    def post(path, **body):
        return partial(analyst.post, f"/api/v1/{path}", body, content_type="application/json")

    def run_jobs():
        run_in_process(Job.objects.all())

    times, uploads = {}, [SimpleUploadedFile(*file) for file in files.items()]
    data = bytes(mail(name, files=files))
    arrived = step("Storing the broker's mail", partial(store_mail, data, size=len(data)))
    step("The inbox", partial(analyst.get, "/mail/"))
    step("The mail's page", partial(analyst.get, arrived.get_absolute_url()))
    form = {"name": name, "amount": "10000", "applied_on": install.END, "file": uploads[:-1]}
    case = step("POST applications/", partial(analyst.post, "/api/v1/applications/", form)).json()["id"]
    step("Its jobs, to an assessed case", run_jobs)
    step("The receipt", partial(analyst.get, Case.objects.get(pk=case).receipts.get().get_absolute_url()))
    step("The Applicant tab", partial(analyst.get, f"/cases/{case}/applicant/"))
    step("GET questions/suggested/", partial(analyst.get, "/api/v1/questions/suggested/", {"case": case}))
    link = step("POST links/", post("links/", case=case)).json()["url"]
    step("The applicant's page", partial(phone.get, link))
    step("Sending a file through it", partial(phone.post, f"{link}files/", {"files": uploads[-1]}))
    run_jobs()
    decision = step("Deciding", post(f"cases/{case}/decide/", verdict="approve", reason="To time it.")).json()
    if decision["needs_second"]:
        agree = f"/api/v1/decisions/{decision['id']}/second-opinion/"
        assert install.client("admin").post(agree, {"agrees": True}).status_code < 400
    offer = step("POST offers/", post("offers/", case=case)).json()["id"]
    step("Accepting it", post(f"offers/{offer}/accept/", signatory="The owner"))
    run_jobs()
    for title, path in (("The Offer tab", "offers"), ("The Monitoring tab", "monitoring")):
        step(title, partial(analyst.get, f"/cases/{case}/{path}/"))
    step("The borrowers", partial(analyst.get, "/monitoring/borrowers/"))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=5000)
    prepare()
    add_cases(parser.parse_args().cases)
    run_in_process(Job.objects.all())
    _, usual, tenfold = (steps(months, seed) for seed, months in enumerate([12, 12, 120], 40))  # The first warms up.
    print(f"Milliseconds on {connection.vendor}, with 12 and 120 monthly PDFs")
    for title, seconds in usual.items():
        print(f"{seconds * 1000:7.0f}{tenfold[title] * 1000:7.0f}  {title}")


if __name__ == "__main__":
    main()
