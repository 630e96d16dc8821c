# Falco's JSON output, directly or through Falcosidekick.
title: rule || output
time: time || output_fields."evt.time"
severity: priority
entities:
  - host: hostname
  - pod: output_fields."k8s.pod.name"
  - container: output_fields.["container.name", "container.id"] | [?@ != 'host']
  - user: output_fields."user.name" || output_fields."ka.user.name" || output_fields."ct.user"
  - ip: output_fields.["fd.rip", "fd.sip", "fd.cip", "ct.srcip"]
# There is no id, but only a retry has the same words at the same nanosecond.
id: time && [time, output, output_fields]
description: output
setup: |
  # falco.yaml
  json_output: true
  http_output:
    enabled: true
    url: $url?token=TOKEN
