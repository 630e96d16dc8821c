# Microsoft Graph's security alerts (v2), alone or in a page. The older Endpoint API's names follow.
records: value
title: title
time: >-
  (status == 'resolved' || status == 'Resolved') && (resolvedDateTime || resolvedTime || lastUpdateDateTime)
  || lastActivityDateTime || createdDateTime || lastEventTime || alertCreationTime
severity:
  field: severity
  values: {unknown: medium, unknownFutureValue: medium, unspecified: medium}
state:
  field: status
  values: {resolved: resolved}
  otherwise: firing
entities:
  - host: "[evidence[].not_null(deviceDnsName, hostName), computerDnsName][]"
  - user: evidence[].not_null(userAccount.userPrincipalName, primaryAddress, recipientEmailAddress, userAccount.accountName)
  - ip: evidence[].not_null(ipAddress, senderIp)
  - resource: evidence[].not_null(resourceName, resourceId, amazonResourceId, fullResourceName, deviceName)
  - resource: evidence[?contains(to_string("@odata.type"), 'kubernetes')].name
  - user: relatedUser.userName
id: id
series: id
link: alertWebUrl || incidentWebUrl
description: description
setup: |
  Defender has no webhook. Have a Logic App or a script poll Microsoft Graph, and post each page:

  curl -s -H "Authorization: Bearer GRAPH_TOKEN" https://graph.microsoft.com/v1.0/security/alerts_v2 |
    curl $url -H "Authorization: Bearer TOKEN" --data-binary @-
