from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from accounts import views

urlpatterns = [
    path("login/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("setup/<token>/", views.setup, name="setup"),
    path("password/<uidb64>/<token>/", views.SetPassword.as_view(), name="set-password"),
]
