# As `private/task`, but paid minus the solver's regret in place of the escape. Taught by a judge.
extends: private/task

reward: regret
judge: solver

ppo:
  gamma: 0.6    # the judge has looked ahead already; this much gives a symbol credit for the decision after it
  gae_lambda: 0.5
  value_weight: 1
