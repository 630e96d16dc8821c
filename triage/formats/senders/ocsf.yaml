# An OCSF finding. Before version 1.1, `finding_info` was `finding`. An incident has a list of them.
records: not_null(findings, detail.findings)
title: finding_info.title || finding.title || message || desc || finding_info_list[0].title || finding_info.desc || type_name || class_name
time: time || time_dt || (finding_info || finding).not_null(modified_time, modified_time_dt, created_time, created_time_dt)
severity:
  # 0 is "unknown" and 99 is "other": then only the word can say more.
  field: contains(['0', '99', 'null'], to_string(severity_id)) && severity || severity_id
  values: {1: info, 2: low, 3: medium, 4: high, 5: critical, 6: critical, 0: medium, 99: medium, unknown: medium, other: medium}
state:
  # Before 1.1 a finding's status was its `state_id`. For an incident, 5 is "closed".
  # Suppressed or archived only says that someone muted it there, not that it is over.
  field: >-
    (finding_info || finding || finding_info_list) && (to_string(activity_id) == '3' || status == 'Resolved'
    || to_string(status_id) == '4' || to_string(state_id) == '4' || (finding_info_list && to_string(status_id) == '5' || `false`))
  values: {true: resolved, false: firing}
entities:
  - host: device.hostname || device.name
  - resource: "[resources, resource][].not_null(name, uid)"
  - host: evidences[].[device.hostname, src_endpoint.hostname, dst_endpoint.hostname][]
  - host: "[dst_endpoint.hostname, src_endpoint.hostname]"
  - ip: "[device.ip, src_endpoint.ip, dst_endpoint.ip]"
  - ip: evidences[].[src_endpoint.ip, dst_endpoint.ip, device.ip][]
  - user: "[actor.user.name, user.name, evidences[].actor.user.name, evidences[].user.name][]"
  - user: "[actor.user, user, evidences[].actor.user, evidences[].user][].email_addr"
  - host: observables[?type_id == `1`].value
  - ip: observables[?type_id == `2`].value
  - user: observables[?type_id == `4` || type_id == `5`].value
  - resource: "[resources, resource][].uid"
id: finding_info.uid || finding.uid || finding_info_list[0].uid || metadata.uid
series: finding_info.uid || finding.uid || finding_info_list[0].uid
link: finding_info.src_url || finding.src_url || src_url
description: finding_info.desc || finding.desc || desc || message
setup: |
  Post findings one at a time, as an array or as lines:
    URL:       $url
    Header:    Authorization: Bearer TOKEN

  Or load an export: watchdesk ingest findings.ocsf.json --source $source
