"""Imitation of a judge: the learner plays, and the judge says what each of its actions would have cost."""
