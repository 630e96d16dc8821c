# Three actions to start from. They expect the queue and groups of docs/desk.yaml.
# Put your own systems in place of api.example.com.
actions:
  # Reversible, so it runs with no decision, at most 20 times an hour, unless the address is ours.
  - name: block-address
    queue: security
    effect: Block all traffic from {ip}
    arguments:
      type: object
      properties: {ip: {type: string, format: ipv4}}
      required: [ip]
    target_key: "{ip}"
    http: {method: PUT, url: "https://api.example.com/blocked/{ip}", token_env: FIREWALL_TOKEN, idempotent: true}
    undo:
      http: {method: DELETE, url: "https://api.example.com/blocked/{ip}", token_env: FIREWALL_TOKEN}
    proposers: [analysts, bots]
    policies:
      - {when: 'asset.listed || arguments.ip.startsWith("10.")', quorum: 1}
    approval: {quorum: 0, rate_limit: {runs: 20, per: 1h}}

  # Reversible too, but it locks someone out, so one supervisor signs, in the browser.
  - name: disable-account
    queue: security
    effect: Disable the account of {preview.name} ({user})
    risk: They are signed out everywhere, and cannot work until it is undone.
    arguments:
      type: object
      properties: {user: {type: string}}
      required: [user]
    target_key: "{user}"
    preview: {url: "https://api.example.com/users/{user}", token_env: DIRECTORY_TOKEN}
    http: {method: PATCH, url: "https://api.example.com/users/{user}", body: {enabled: false}, token_env: DIRECTORY_TOKEN}
    undo:
      http: {method: PATCH, url: "https://api.example.com/users/{user}", body: {enabled: true}, token_env: DIRECTORY_TOKEN}
    approval: {tokens: false}

  # Irreversible. The amount comes from the shop, not from the proposer.
  - name: refund-order
    queue: security
    effect: Refund order {order}, {preview.currency} {preview.total}, to {preview.customer.name}
    risk: The money cannot be called back.
    arguments:
      type: object
      properties: {order: {type: integer}}
      required: [order]
    target_key: "{order}"
    preview: {url: "https://api.example.com/orders/{order}", token_env: SHOP_TOKEN}
    http: {url: "https://api.example.com/refunds", body: {order: "{order}"}, token_env: SHOP_TOKEN, idempotent: true}
    proposers: [analysts, bots]
    policies:
      - when: preview.total > 1000
        quorum: 2
        steps: [{group: supervisors}, {group: managers, within: 4h}]
    approval: {quorum: 1}
