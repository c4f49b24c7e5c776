# The control for `private/newcomer`: the same lessons, without a memory.
extends: private/newcomer

network:
  memory: null
