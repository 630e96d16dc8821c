# Splunk's webhook alert action, which carries one `result`, or the rows of an exported search.
title: search_name || (result || @).not_null(search_name, rule_name, signature, title) || sid || (result || @)._raw
time: (result || @)._time
severity: (result || @).not_null(urgency, severity)
entities:
  - host: (result || @).[dest, dest_host, orig_host, host, src][]
  - ip: (result || @).[dest_ip, src_ip, srcip, clientip][]
  - user: (result || @).[user, username, src_user][]
# The alerts of one run share its `sid`.
id: sid && [sid, result]
link: results_link
description: (result || @).not_null(description, message, _raw)
setup: |
  Save As > Alert > Trigger Actions > Webhook
    URL:    $url?token=TOKEN

  From Splunk 9, also add the URL to the webhook allow list.
