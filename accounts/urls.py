from allauth.account import views as allauth
from django.contrib.auth.views import LogoutView
from django.urls import include, path

from accounts import views

pages = [
    path("login/", allauth.login, name="account_login"),
    path("logout/", LogoutView.as_view(), name="account_logout"),
    path("confirm/", allauth.reauthenticate, name="account_reauthenticate"),
    path("second-factor/totp/activate/", views.Enrol.as_view(), name="mfa_activate_totp"),
    path("second-factor/", include("allauth.mfa.urls")),
    path("setup/<token>/", views.setup, name="setup"),
    path("password/", views.ChangePassword.as_view(), name="change-password"),
    path("password/<uidb64>/<token>/", views.SetPassword.as_view(), name="set-password"),
]
urlpatterns = [path("accounts/", include(pages))]
