from django.urls import include, path

from core.web.panels import register_panel
from lending.intake.views import applicant, applications, case_tab, inbox

app_name = "intake"

through_a_link = [
    path("", applicant.page, name="apply"),
    path("files/", applicant.send_files, name="apply_files"),
    path("code/", applicant.enter_code, name="apply_code"),
    path("code/send/", applicant.send_code, name="apply_send_code"),
    path("answers/<int:pk>/", applicant.answer, name="apply_answer"),
    path("finish/", applicant.finish, name="apply_finish"),
]
one_case = [
    path("", case_tab.applicant, name="applicant"),
    path("ask/", case_tab.ask, name="ask"),
    path("link/", case_tab.send_request, name="send_request"),
    path("code/", case_tab.make_code, name="make_code"),
    path("contact/", case_tab.add_contact, name="add_contact"),
]
one_mail = [
    path("", inbox.mail_detail, name="mail"),
    path("application/", inbox.accept_as_application, name="accept_as_application"),
    path("join/", inbox.accept_into_case, name="accept_into_case"),
    path("dismiss/", inbox.dismiss, name="dismiss"),
    path("restore/", inbox.restore, name="restore"),
]
urlpatterns = [
    path("applications/new/", applications.new_application, name="new"),
    path("applications/receipts/<slug:number>/", applications.receipt, name="receipt"),
    path("apply/<slug:token>/", include(through_a_link)),
    path("cases/<int:pk>/applicant/", include(one_case)),
    path("cases/questions/<int:pk>/", case_tab.settle_question, name="settle_question"),
    path("cases/links/<int:pk>/revoke/", case_tab.revoke_link, name="revoke_link"),
    path("cases/contacts/<int:pk>/remove/", case_tab.remove_contact, name="remove_contact"),
    path("mail/", inbox.mail_list, name="inbox"),
    path("mail/panel/", inbox.home_panel, name="home_panel"),
    path("mail/check/", inbox.check_now, name="check_now"),
    path("mail/<int:pk>/", include(one_mail)),
    path("mail/attachments/<int:pk>/", inbox.attachment, name="attachment"),
]

register_panel("home.main", "intake:home_panel", order=19)
