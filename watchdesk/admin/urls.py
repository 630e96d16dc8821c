from django.urls import path

from watchdesk.admin import first_run, items, tokens

urlpatterns = [
    path("", items.index, name="admin"),
    path("start/", first_run.start, name="admin-start"),
    path("tokens/", tokens.tokens, name="admin-tokens"),
    path("desk.yaml", items.export, name="admin-export"),
    path("config/<key>/", items.section, name="admin-section"),
    path("config/<key>/item/", items.item, name="admin-item"),
]
