extends: private/rmappo_signals
steps: 500_000
losses:
  health:
    name: "examples.partner_health:GuessHealth"
    arguments: {width: 64}
    weight: {start: 0.5, end: 0.1}
evaluation: {every: 100_000}
