from django.urls import path

from console.views import approvals, audits, cases, people, proposing, queues, rules, sources, trail

urlpatterns = [
    path("", queues.home, name="home"),
    path("sidebar/", queues.sidebar, name="sidebar"),
    path("queues/<name>/", queues.queue, name="queue"),
    path("queues/<name>/arrivals/", queues.arrivals, name="arrivals"),
    path("cases/<int:id>/", cases.case, name="case"),
    path("cases/<int:id>/act/", cases.act, name="case-act"),
    path("cases/<int:id>/activity/", cases.activity, name="case-activity"),
    path("cases/<int:id>/alerts/", cases.alerts, name="case-alerts"),
    path("approvals/", approvals.approvals, name="approvals"),
    path("approvals/new/", proposing.propose, name="propose"),
    path("approvals/<int:id>/", approvals.approvals, name="proposal"),
    path("approvals/<int:id>/act/", approvals.act, name="proposal-act"),
    path("audits/", audits.audits, name="audits"),
    path("audits/<int:id>/", audits.audits, name="audit"),
    path("audits/<int:id>/answer/", audits.answer, name="audit-answer"),
    path("rules/", rules.rules, name="rules"),
    path("sources/", sources.sources, name="sources"),
    path("dead-letters/<int:id>/", sources.download, name="letter"),
    path("dead-letters/<int:id>/act/", sources.act, name="letter-act"),
    path("trail/", trail.trail, name="trail"),
    path("people/", people.people, name="people"),
]
