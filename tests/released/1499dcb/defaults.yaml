format: 1
steps: 98304
network: {policy: [2], value: [2]}
