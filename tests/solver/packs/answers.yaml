# From a separate brute-force solver, written from the rules alone, that leaves no move out.
exact:
  - {pack: two_chances, characters: [Smith], win_probability: 0.590829388}
  - {pack: two_chances, characters: [Smith, Abbot], win_probability: 0.752529831}
  - {pack: slow_kill, characters: [Smith, Cook], win_probability: 0.915259259}
  - {pack: last_mend, characters: [Smith, Tailor], win_probability: 0.561300188}
  - {pack: bitter_success, characters: [Smith, Tailor], win_probability: 0.916666667}
  - {pack: bitter_success, characters: [Miller, Abbot, Tailor], win_probability: 0.241257261}
