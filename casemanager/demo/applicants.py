"""The sample applicants' side of their cases: a broker's mail, a question, and an answer."""

from casemanager.demo.users import sample_user
from core.access.roles import Role
from lending.cases.assessments import calculate_case
from lending.cases.models import Case
from lending.intake import questions, replies, send_links
from lending.intake.contacts import add_contact
from lending.intake.models import Contact, Mail, Question


def add_claim(case: Case) -> None:
    """A case that came in a broker's mail, whose applicant has answered one question and has another open."""
    analyst = sample_user(Role.ANALYST)
    broker = add_contact(Contact(case=case, role=Contact.Role.BROKER, email="deals@broker.example"), by=analyst)
    add_contact(Contact(case=case, role=Contact.Role.APPLICANT, email="owner@applicant.example"), by=analyst)
    Mail.objects.create(
        digest=f"sample {case.pk}",
        sender=broker.email,
        subject=f"Sample: a new application for {case.customer}",
        text="A year of statements is attached.",
        status=Mail.Status.ACCEPTED,
        case=case,
        settled_by=analyst,
    )
    about_rows = [one for one in questions.suggest_questions(case, calculate_case(case)) if one.money_in]
    link, _ = send_links.send_request(case, contact=None, wait=False, by=analyst)
    for question in questions.ask(case, about_rows[:2], by=analyst)[:1]:
        replies.answer_question(link, question, choice="customer", answer="It was for a large order.", proof=[])


def wait_on_applicant(case: Case) -> None:
    analyst = sample_user(Role.ANALYST)
    wanted = questions.own_question(case, Question.Kind.DOCUMENT, "Your latest business activity statement")
    questions.ask(case, [wanted], by=analyst)
    send_links.send_request(case, contact=None, wait=True, by=analyst)
