# The references that each task is to have. Each is a bundled config that is trained, or a built-in policy.
# Those that have been made are in TASK/NAME/, with a file for each seed. `options` are those of `evaluate`.

- tasks: [open-2, open-4, generated-3]
  references:
    ppo: {config: ppo}
    heuristic: &floor {kind: floor, policy: heuristic}
    expert: &expert {kind: ceiling, policy: expert, options: {episodes: 2000, judge: expert}}
    pretrained: &pretrained {kind: built-in, policy: pretrained}
    apprentice: &apprentice {kind: built-in, policy: apprentice}
    search: {kind: built-in, policy: search, options: {episodes: 1000}}
- tasks: [silent-3]
  references: &silent
    ippo: {config: private/ippo}
    mappo: {config: private/mappo}
    vdn: {config: private/vdn}
    heuristic: *floor
    expert: *expert
    apprentice: *apprentice
- tasks: [signals-3]
  references:
    <<: *silent
    signals: {config: private/signals}
    pretrained: *pretrained
- tasks: [strangers-3]
  references:
    ppo: {config: ppo}
    imitate: {config: imitate, steps: 2_000_000}  # the expert's labels would take over an hour for the whole budget
    heuristic: *floor
    expert: {kind: ceiling, policy: expert}
    newcomer: {kind: built-in, policy: newcomer}
- tasks:
    [guardroom, forked_stair, blind_corners, last_match, spoils, chain_gang, short_straws, pest_house, bone_ladder,
     long_night]
  references:
    ppo: {config: ppo}
    heuristic: *floor
    optimal: {kind: ceiling, policy: optimal}
- tasks: [team-blind_corners, team-short_straws]
  references: &small_silent
    ippo: {config: private/ippo}
    mappo: {config: private/mappo}
    vdn: {config: private/vdn}
    heuristic: *floor
    proven: {kind: ceiling, policy: proven}
- tasks: [tap_code, team-guardroom, team-chain_gang]
  references:
    <<: *small_silent
    signals: {config: private/signals}
