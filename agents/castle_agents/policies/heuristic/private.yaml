format: 1
guesses:
  silence:
    usual_at_end: 0.329
    usual_fall: 0.652
    usual_curve: 1.19
    likeness: 0.0541
    shift_to_rest: 0.422
    shift_to_turn: 0.773
    hands_held: 1.09
    items_worth: 1.36
    giving_margin: 0.709
    overload: 3.57
    rest_gain: 2.67
  signals:
    usual_at_end: 0.4
    usual_fall: 0.6
    usual_curve: 1.2
    range_at_start: 0.35
    range_growth: 0.45
    self_trust: 0.3
    shift_to_rest: 0.3
    shift_to_turn: 0.0
    hands_held: 1.0
    items_worth: 2.0
    giving_margin: 1.0
    overload: 4.29
    rest_gain: 2.38
