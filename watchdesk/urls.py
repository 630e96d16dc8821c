from django.urls import include, path, re_path

from watchdesk.api import api, healthz, no_such_call

urlpatterns = [
    path("api/v1/", api.urls),
    re_path("^api/", no_such_call),
    path("healthz", healthz, name="healthz"),
    path("healthz/web", healthz, {"web_only": True}),
    path("accounts/", include("accounts.urls")),
    path("accounts/sso/", include("watchdesk.sso.urls")),
    path("admin/", include("watchdesk.admin.urls")),
    path("", include("console.account_urls")),
    path("", include("console.exports.urls")),
    path("", include("console.urls")),
]
