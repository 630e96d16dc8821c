# A finding: bare as in an export, in EventBridge's `detail`, or listed by `get-findings`.
# Or the result of an S3 malware scan, whose time and id are only in the event around it.
records: "!(detail.scanResultDetails) && not_null(detail, findings)"
skip: detail.scanResultDetails.scanResultStatus == 'NO_THREATS_FOUND'
title: >-
  title || type || (detail.scanResultDetails
  && join(': ', ['Malware scan of an S3 object', to_string(detail.scanResultDetails.scanResultStatus)]))
time: (to_string(service.archived) == 'true' && updatedAt) || service.eventLastSeen || updatedAt || createdAt || (detail.scanResultDetails && time)
severity:
  field: not_null(severity, detail.scanResultDetails.scanResultStatus)
  values: {threats_found: high, unsupported: low, access_denied: low, failed: low}
  at_least: {0: low, 4: medium, 7: high, 9: critical}
state: to_string(service.archived) == 'true' && 'resolved' || `null`
entities:
  - host: resource.instanceDetails.instanceId
  - resource: resource.[eksClusterDetails.name, ecsClusterDetails.name, rdsDbInstanceDetails.dbInstanceIdentifier, lambdaDetails.functionName, containerDetails.name]
  - user: resource.[accessKeyDetails.userName, kubernetesDetails.kubernetesUserDetails.username, rdsDbUserDetails.user]
  - resource: resource.s3BucketDetails[].name
  - resource: detail.s3ObjectDetails.bucketName
  - resource: service.detection.sequence.resources[].uid
  - ip: resource.instanceDetails.networkInterfaces[].[privateIpAddress, publicIp][]
  - ip: service.action.*.remoteIpDetails | [].[ipAddressV4, ipAddressV6][]
  - ip: service.action.portProbeAction.portProbeDetails[].remoteIpDetails.[ipAddressV4, ipAddressV6][]
  - ip: service.detection.sequence.endpoints[].ip
  - host: service.action.dnsRequestAction.domain
  - account: "!resource && accountId || `null`"
id: id
series: id
link: (title || type) && region && id && join('', ['https://console.aws.amazon.com/guardduty/home?region=', to_string(region), '#/findings?fId=', to_string(id)])
description: description || (detail && join(', ', [detail.s3ObjectDetails.objectKey, detail.scanResultDetails.threats[].name][]))
setup: |
  EventBridge > API destinations > Create
    Endpoint:        $url
    Method:          POST
    Authorization:   API key, with the name X-API-Key and the value TOKEN

  Then make it the target of a rule with the pattern
  {"source": ["aws.guardduty"], "detail-type": ["GuardDuty Finding"]}

  For S3 malware scans, add the type "GuardDuty Malware Protection Object Scan Result".
