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
    usual_at_end: 0.311
    usual_fall: 0.613
    usual_curve: 1.52
    range_at_start: 0.771
    range_growth: 0.679
    self_trust: 0.914
    shift_to_rest: 1.7
    shift_to_turn: -0.0507
    hands_held: 1.11
    items_worth: 2.16
    giving_margin: 0.954
    overload: 4.07
    rest_gain: 2.78
