"""From alerts to verdicts: intake, cases, queues, assets, rules, the gate and audits."""
