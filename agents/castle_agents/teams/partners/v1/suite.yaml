# Version 1 of the partner suite, which is frozen. scripts/tuning/train_partners.py has each network's recipe.
format: 1

train:
  scripted:
    about: The scripted team, which signals its health against what is usual at that depth
  scripted-hoarder:
    about: The same, but it never gives an item away while it may keep it
    habit: hoards
  taught-1:
    about: Taught by the expert
    weights: taught-1.safetensors
  taught-2:
    about: The same from another seed
    weights: taught-2.safetensors
  taught-shirker:
    about: Taught briefly, and never volunteers to turn a card or to step forward
    weights: taught-3.safetensors
    habit: never_volunteers
  taught-careless:
    about: Taught briefly, and gives one answer in ten at random
    weights: taught-3.safetensors
    habit: careless
  taught-silent-1:
    about: Taught by the expert, and silent
    weights: taught-silent-1.safetensors
    silent: true
  regret-1:
    about: MAPPO that was paid minus its regret
    weights: regret-1.safetensors
  mappo-silent:
    about: MAPPO that was paid for the escape, and silent
    weights: mappo-silent.safetensors
    silent: true

test:
  scripted-silent:
    about: The scripted team as it plays without symbols
    silent: true
  scripted-shirker:
    about: Scripted with fixed bands of health, and never volunteers to turn a card or to step forward
    guesses: {usual_at_end: 0.6, usual_fall: 0, range_at_start: 0.9, range_growth: 0}
    habit: never_volunteers
  taught-4:
    about: Taught by the expert
    weights: taught-4.safetensors
  taught-hoarder:
    about: Taught from another seed, and never gives an item away while it may keep it
    weights: taught-5.safetensors
    habit: hoards
  taught-eager:
    about: Taught briefly, and always volunteers to turn a card or to step forward
    weights: taught-6.safetensors
    habit: always_volunteers
  taught-silent-2:
    about: Taught by the expert, and silent
    weights: taught-silent-2.safetensors
    silent: true
  regret-2:
    about: MAPPO that was paid minus its regret
    weights: regret-2.safetensors
  recurrent-mappo:
    about: The built-in `pretrained`, which has memory and was paid for the escape
    weights: ../../../policies/pretrained/private/best.safetensors
  ippo-silent:
    about: IPPO that was paid for the escape, and silent
    weights: ippo-silent.safetensors
    silent: true
