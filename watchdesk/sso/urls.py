from django.urls import path

from watchdesk.sso import views

urlpatterns = [
    path("", views.start, name="sso"),
    path("callback/", views.callback, name="sso-callback"),
    path("confirm/", views.confirm, name="sso-confirm"),
    path("link/", views.link, name="sso-link"),
]
