# The demo's desk. $SANDBOX, $REVIEW and $HERE are filled in when it starts.
users:
  - {name: ana, full_name: Ana, groups: [analysts]}
  - {name: ben, full_name: Ben, groups: [analysts]}
  - {name: sam, full_name: Sam, groups: [supervisors]}
  - {name: sue, full_name: Sue, groups: [supervisors]}
  - {name: max, full_name: Max, groups: [managers]}
  - {name: riley, full_name: Riley}
  - {name: ada, full_name: Ada}
  - {name: otto, full_name: Otto, auditor: true}
  - {name: intranet, service: true}
  - {name: deploy-bot, groups: [bots], service: true}

# Audited at more than the usual 2%, so that a week of a small desk has several to try.
queues:
  - {name: security, analysts: [analysts], supervisors: [supervisors], audit_rate: 0.25}
  - {name: uptime, analysts: [analysts], supervisors: [supervisors], audit_rate: 0.25}
  - {name: front-desk, analysts: [analysts], supervisors: [supervisors], front_desk: true}
  - {name: access, analysts: [analysts], supervisors: [supervisors], takes_requests: true}
  - {name: finance, analysts: [analysts], supervisors: [supervisors], takes_requests: true}
  - {name: it-help, analysts: [analysts], supervisors: [supervisors], takes_requests: true}

sources:
  - {name: siem, format: generic, queue: security}
  - {name: prometheus, format: alertmanager, queue: uptime}

assets:
  - {name: payments-db, criticality: critical, owner: Payments team, aliases: [10.0.1.10]}
  - {name: vault, criticality: critical, owner: Platform team}
  - {name: vpn-gateway, criticality: high, owner: Network team}
  - {name: shop-1, criticality: high, owner: Storefront team}
  - {name: shop-2, criticality: high, owner: Storefront team}
  - {name: wiki, criticality: medium, owner: IT}
  - {name: files, criticality: medium, owner: IT}
  - {name: laptop-114, criticality: medium, owner: Finance}
  - {name: build-1, criticality: low, owner: Developer tools}
  - {name: build-2, criticality: low, owner: Developer tools}

runbooks:
  - {name: team, folder: "$HERE/runbooks"}
rules:
  - name: own-scanner
    queue: security
    when: title.startsWith("Port scan") && ip == "10.0.9.5"
    owner: sam
    rationale: Our own vulnerability scanner runs from this address every few hours.
    review_by: $REVIEW
  - name: signature-updates
    queue: security
    when: title.startsWith("Malware signatures updated") && severity == "info"
    owner: sue
    rationale: A routine notice that the update worked.
    review_by: $REVIEW
    critical_assets: [vault]
  - name: busy-builders
    queue: uptime
    when: title == "HighCpuLoad" && asset.criticality == "low"
    owner: sam
    rationale: Build machines are meant to run flat out.
    review_by: $REVIEW

actions:
  - name: wipe-laptop
    queue: security
    effect: Erase every file on {host}
    risk: Whatever is not backed up is lost, and so is any evidence on the disk.
    target_key: "{host}"
    arguments: {type: object, properties: {host: {type: string}}, required: [host]}
    http: {url: "$SANDBOX/wipe"}
    proposers: [analysts]
    approval:
      quorum: 2
      steps:
        - {group: supervisors, within: 4h}
        - {group: managers, within: 1d}
  - name: revoke-keys
    queue: security
    effect: Destroy every access key of {user}
    arguments: {type: object, properties: {user: {type: string}}, required: [user]}
    http: {url: "$SANDBOX/revoke"}
    proposers: [analysts]
    approval:
      steps:
        - {group: supervisors, within: 1h}
        - {group: managers, within: 1d}
  - name: block-address
    queue: security
    effect: Block all traffic from {ip}
    arguments: {type: object, properties: {ip: {type: string, format: ipv4}}, required: [ip]}
    http: {url: "$SANDBOX/block/{ip}"}
    undo: {http: {url: "$SANDBOX/unblock/{ip}"}}
    policies: [{when: 'arguments.ip.startsWith("10.")', quorum: 1}]
    approval: {quorum: 0}
  - name: delete-snapshots
    queue: uptime
    effect: Delete the snapshots of {host} that are older than {days} days
    arguments:
      type: object
      properties: {host: {type: string}, days: {type: integer, minimum: 7, default: 30}}
      required: [host, days]
    http: {url: "$SANDBOX/snapshots"}
    proposers: [analysts, bots]
    approval:
      steps:
        - {group: supervisors, within: 1h}
        - {group: managers, within: 4h}
