from django.urls import path

from watchdesk import urls
from watchdesk.demo import views

urlpatterns = [
    path("accounts/login/", views.sign_in),
    path("sandbox/", views.sandbox_calls, name="sandbox"),
    *urls.urlpatterns,
]
