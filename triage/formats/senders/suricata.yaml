# Suricata's EVE log, in which most records are flows and protocol events.
skip: type(event_type) == 'string' && event_type != 'alert' && event_type
title: alert.signature || alert.category
time: timestamp || "@timestamp"
severity:
  field: alert.severity
  at_least: {1: high, 2: medium, 3: low, 4: info}
entities:
  # Grouped by our own machine, whichever way the packet went. Of two, it is the one that the rule
  # calls its target, or the client of a resolver or proxy, or else the receiver.
  - ip: >-
      private_first([
      alert.target.ip,
      (contains(['53', '3128'], to_string(dest_port)) || (dns && !dest_port)) && src_ip || `null`,
      dest_ip, src_ip])
  - host: http.hostname || tls.sni
id: [flow_id, alert.signature_id, tx_id, src_port, dest_port]
description: alert.category
setup: |
  watchdesk ingest /var/log/suricata/eve.json --source $source --follow

  Or have a log shipper post the lines, or an array of them, gzipped or not:
    URL:       $url
    Header:    Authorization: Bearer TOKEN
