from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from casemanager.users import manage_users, passwords, tokens, two_step
from casemanager.users.filters import UserFilter
from casemanager.users.forms import ChangeUserForm, NewUserForm, TwoStepForm
from casemanager.users.tables import UserTable
from core.access.guards import Requires, UserRequest
from core.access.roles import Can, role_of
from core.web.forms import form_page, posted, showing_errors
from core.web.lists import list_page


@Requires(read=Can.VIEW_ADMIN)
def user_list(request: UserRequest) -> HttpResponseBase:
    filters = UserFilter(request.GET, manage_users.listed_users())
    context = {"two_step_roles": two_step.required_roles()}
    return list_page(request, "users/list.html", filters=filters, table=UserTable, context=context)


@Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
def user_new(request: UserRequest) -> HttpResponse:
    form = NewUserForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            password = manage_users.random_password()
            person = manage_users.add_user(**form.cleaned_data, password=password, temporary=True, by=request.user)
            return _show_password(request, person, password)
    return form_page(request, form, title="New user", submit="Add user")


def _show_password(request: UserRequest, person: User, password: str) -> HttpResponse:
    context = {"person": person, "password": password, "expiry": passwords.password_expiry(person)}
    return render(request, "users/password.html", context)


@Requires(read=Can.VIEW_ADMIN, write=Can.ADMINISTER)
def user_detail(request: UserRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(manage_users.listed_users(), pk=pk)
    initial = {"role": role_of(person), "email": person.email, "is_active": person.is_active}
    form = ChangeUserForm(posted(request), initial=initial)
    if form.is_valid():
        with showing_errors(form):
            manage_users.change_user(person, **form.cleaned_data, by=request.user)
            messages.success(request, f"{person} is saved.")
            return redirect("home" if person == request.user else "users:list")
    customers = person.assigned_customers.order_by("name")[:200]
    context = {"person": person, "form": form, "customers": customers, "tokens": tokens.tokens_of(person)}
    context |= {
        "reviews": person.has_perm(Can.REVIEW),
        "is_simulated": manage_users.is_simulated(person),
        "expiry": passwords.password_expiry(person),
        "has_expired": passwords.has_expired_password(person),
    }
    return render(request, "users/detail.html", context, status=400 if form.errors else 200)


@Requires(write=Can.ADMINISTER)
def user_reset_password(request: UserRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(User, pk=pk)
    if person == request.user:
        return redirect("account_change_password")
    password = manage_users.reset_password(person, by=request.user)
    return _show_password(request, person, password)


@Requires(write=Can.ADMINISTER)
def user_revoke_token(request: UserRequest, pk: int) -> HttpResponse:
    tokens.revoke_token(get_object_or_404(User, pk=pk), request.POST.get("revoke", ""), by=request.user)
    messages.success(request, "The token is revoked.")
    return redirect("users:detail", pk)


@Requires(write=Can.ADMINISTER)
def user_end_access(request: UserRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(User, pk=pk)
    manage_users.end_access(person, by=request.user)
    if person != request.user:
        messages.success(request, f"{person} is logged out everywhere, and their tokens are revoked.")
    return redirect("users:detail", pk)


@Requires(write=Can.ADMINISTER)
def user_remove_two_step(request: UserRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(User, pk=pk)
    if person == request.user:
        return redirect("mfa_index")
    manage_users.remove_two_step(person, by=request.user)
    messages.success(request, f"{person} can now log in without an authenticator app, and set one up again.")
    return redirect("users:detail", pk)


@Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
def require_two_step(request: UserRequest) -> HttpResponse:
    form = TwoStepForm(posted(request), initial={"roles": two_step.required_roles()})
    if form.is_valid():
        two_step.set_required_roles(form.cleaned_data["roles"], by=request.user)
        messages.success(request, "The two-step rule is saved.")
        return redirect("users:list")
    intro = "Users with these roles must set up an authenticator app before they go on. API tokens still work."
    return form_page(request, form, title="Require two-step login", submit="Save", intro=intro)


@Requires(read=Can.USE, write=Can.USE)
def my_tokens(request: UserRequest) -> HttpResponse:
    new_token = None
    if key := request.POST.get("revoke"):
        tokens.revoke_token(request.user, key, by=request.user)
        return redirect("users:tokens")
    if request.method == "POST":
        new_token = tokens.create_token(request.user, by=request.user)
    return render(request, "users/tokens.html", {"tokens": tokens.tokens_of(request.user), "new_token": new_token})
