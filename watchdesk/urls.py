from django.urls import include, path, re_path

from watchdesk.api import api, events_api, healthz, no_such_call
from watchdesk.config.views import upload_assets
from watchdesk.metrics import metrics

urlpatterns = [
    path("api/v1/", api.urls),
    re_path("^api/", no_such_call),
    path("v2/", events_api.urls),
    path("healthz", healthz, name="healthz"),
    path("healthz/web", healthz, {"web_only": True}),
    path("metrics", metrics, name="metrics"),
    path("", include("accounts.urls")),
    path("upload/assets/", upload_assets, name="upload-assets"),
    path("accounts/sso/", include("watchdesk.sso.urls")),
    path("admin/", include("watchdesk.admin.urls")),
    path("", include("console.account_urls")),
    path("", include("console.exports.urls")),
    path("", include("console.urls")),
]
