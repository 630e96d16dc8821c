from django.urls import path

from console.exports import views

urlpatterns = [
    path("exports/", views.exports, name="exports"),
    path("exports/cases/", views.cases, name="export-cases"),
    path("exports/trail/", views.trail, name="export-trail"),
    path("exports/pack/", views.pack, name="export-pack"),
    path("cases/<int:id>/record/", views.case_record, name="case-record"),
]
