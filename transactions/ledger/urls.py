from django.urls import path

from transactions.ledger import views

app_name = "ledger"
urlpatterns = [
    path("customers/", views.customer_list, name="customers"),
    path("customers/new/", views.customer_edit, name="customer_new"),
    path("customers/<int:pk>/", views.customer_detail, name="customer"),
    path("customers/<int:pk>/edit/", views.customer_edit, name="customer_edit"),
    path("customers/<int:pk>/assign/", views.customer_assign, name="customer_assign"),
    path("bank-accounts/<int:pk>/edit/", views.account_edit, name="account_edit"),
    path("transactions/", views.transaction_list, name="transactions"),
    path("transactions/<int:pk>/", views.transaction_detail, name="transaction"),
]
