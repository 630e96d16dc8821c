users:
  - {name: ana, groups: [analysts]}
  - {name: sam, groups: [supervisors]}
  - {name: sue, groups: [supervisors]}
  - {name: max, groups: [managers]}
  - {name: deploy-bot, groups: [bots], service: true}
queues:
  - {name: security, analysts: [analysts], supervisors: [supervisors]}
sources:
  - {name: prometheus, format: alertmanager, queue: security}
  - {name: scripts, format: generic, queue: security}
assets:
  - {name: db-01, criticality: critical, owner: Data team, aliases: [10.0.1.10]}
rules:
  - name: own-scanner
    queue: security
    when: title.startsWith("Port scan") && ip == "10.0.9.5"
    owner: sam
    rationale: Our own scanner runs from this address every night.
    review_by: 2028-01-31
actions:
  - name: wipe-laptop
    queue: security
    effect: "Erase every file on {host}"
    arguments: {type: object, properties: {host: {type: string}}, required: [host]}
    http: {url: "http://127.0.0.1:9000/wipe"}
    proposers: [analysts, bots]
    approval:
      quorum: 2
      steps:
        - {group: supervisors, within: 1h}
        - {group: managers, within: 4h}
