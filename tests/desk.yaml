users:
  - {name: ana, groups: [analysts]}
  - {name: ben, groups: [analysts]}
  - {name: sam, groups: [supervisors]}
  - {name: sue, groups: [supervisors]}
  - {name: max, groups: [managers]}
  - {name: olga, groups: [operators]}
  - {name: deploy-bot, groups: [bots], service: true}
queues:
  - {name: security, analysts: [analysts], supervisors: [supervisors]}
  - {name: uptime, supervisors: [operators]}
sources:
  - {name: prometheus, format: alertmanager, queue: security}
  - {name: scripts, format: generic, queue: security}
  - {name: probes, format: generic, queue: uptime}
assets:
  - {name: vault, criticality: critical, owner: Platform, aliases: [10.0.0.9]}
  - {name: build-1, criticality: low, owner: Tools}
actions:
  - name: wipe-laptop
    queue: security
    effect: "Erase every file on {host}"
    arguments: {type: object, properties: {host: {type: string}}, required: [host]}
    http: {url: "http://127.0.0.1:9000/wipe"}
    proposers: [analysts, bots, supervisors]
    approval:
      quorum: 2
      steps:
        - {group: supervisors, within: 1h}
        - {group: managers, within: 4h}
