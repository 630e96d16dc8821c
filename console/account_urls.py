from django.urls import path

from console.views import profile, reset

urlpatterns = [
    path("accounts/reset/", reset.reset, name="reset-password"),
    path("profile/", profile.profile, name="profile"),
    path("profile/away/", profile.away, name="away"),
    path("profile/tokens/", profile.tokens, name="tokens"),
]
