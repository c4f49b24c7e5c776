"""What shows that training has broken a network. Imports no torch."""

ILLEGAL_LOGIT = -1e8
"""What a mask adds to the logit of an illegal action."""
LOGITS_EXPLODED = "the policy's logits have exploded"  # so far that a mask no longer outweighs them


class DivergedError(Exception):
    """Raised by a trainer, with the sign of it. The run adds the step, and what to lower."""
