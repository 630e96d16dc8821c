# Splunk's webhook alert action, which carries one `result`, or the rows of an exported search.
records: results
title: search_name || ((result || @) | search_name || rule_name || signature || title) || sid || (result || @)._raw
time: (result || @)._time
# A row has an empty text for each field that it lacks.
severity: (result || @) | urgency || severity
entities:
  - host: (result || @).[dest, dest_host, orig_host, ComputerName, Computer, host, src][]
  - ip: (result || @).[dest_ip, src_ip, srcip, clientip][]
  - user: (result || @).[user, username, src_user, Account_Name, TargetUserName][]
# The alerts of one run share its `sid`.
id: sid && [sid, result]
link: results_link
description: (result || @) | description || message || _raw
setup: |
  Save As > Alert > Trigger Actions > Webhook
    URL:    $url?token=TOKEN

  From Splunk 9, also add the URL to the webhook allow list.
