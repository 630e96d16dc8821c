# A finding: bare as in an export, in EventBridge's `detail`, or listed by `get-findings`.
records: not_null(detail, findings)
title: title || type
time: (to_string(service.archived) == 'true' && updatedAt) || service.eventLastSeen || updatedAt || createdAt
severity:
  field: severity
  at_least: {0: low, 4: medium, 7: high, 9: critical}
state: to_string(service.archived) == 'true' && 'resolved' || `null`
entities:
  - host: resource.instanceDetails.instanceId
  - resource: resource.[eksClusterDetails.name, ecsClusterDetails.name, rdsDbInstanceDetails.dbInstanceIdentifier, lambdaDetails.functionName, containerDetails.name]
  - user: resource.[accessKeyDetails.userName, kubernetesDetails.kubernetesUserDetails.username, rdsDbUserDetails.user]
  - resource: resource.s3BucketDetails[].name
  - resource: service.detection.sequence.resources[].uid
  - ip: resource.instanceDetails.networkInterfaces[].[privateIpAddress, publicIp][]
  - ip: service.action.*.remoteIpDetails | [].ipAddressV4
  - ip: service.action.portProbeAction.portProbeDetails[].remoteIpDetails.ipAddressV4
  - ip: service.detection.sequence.endpoints[].ip
  - host: service.action.dnsRequestAction.domain
  - account: "!resource && accountId || `null`"
id: id
series: id
link: region && id && join('', ['https://console.aws.amazon.com/guardduty/home?region=', to_string(region), '#/findings?fId=', to_string(id)])
description: description
setup: |
  EventBridge > API destinations > Create
    Endpoint:        $url
    Method:          POST
    Authorization:   API key, with the name X-API-Key and the value TOKEN

  Then make it the target of a rule with the pattern
  {"source": ["aws.guardduty"], "detail-type": ["GuardDuty Finding"]}
