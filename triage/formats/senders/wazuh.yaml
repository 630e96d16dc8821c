# An alert as Wazuh logs it, or inside `all_fields`, as its Shuffle integration posts it.
records: all_fields
title: rule.description || rule.comment || (rule.id && join(' ', ['Wazuh rule', to_string(rule.id)]))
time: timestamp || "@timestamp"
severity:
  field: rule.level
  at_least: {0: info, 4: low, 7: medium, 12: high, 15: critical}
entities:
  # An agent only fetches a cloud's logs, and agent 000, the manager, takes in others' syslog.
  - user: data.aws.userIdentity.userName || data.aws.userIdentity.arn || data.office365.UserId
  - host: contains(['000', '0'], to_string(agent.id)) && predecoder.hostname || `null`
  - host: agent.name
  - ip: "[agent.ip, data.srcip, data.src_ip, data.dstip, data.dest_ip] | [?@ != 'any']"
  - host: predecoder.hostname
  - user: "[data.srcuser, data.dstuser]"
  - ip: data.win.eventdata.ipAddress || data.aws.sourceIPAddress || data.office365.ClientIP
  - user: data.win.eventdata.targetUserName || data.win.eventdata.user
id: id
link: data.vulnerability.reference
description: full_log || data.win.system.message || data.vulnerability.title || data.title
setup: |
  <!-- ossec.conf, on the manager -->
  <integration>
    <name>shuffle</name>
    <hook_url>$url?token=TOKEN</hook_url>
    <level>3</level>
    <alert_format>json</alert_format>
  </integration>

  That integration never retries. Where Watchdesk can read the log, follow it instead:
  watchdesk ingest /var/ossec/logs/alerts/alerts.json --source $source --follow --rotated '*/*/ossec-alerts-*.json*'
