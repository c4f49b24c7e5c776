"""The tasks that a paper can cite, and the reference results on them."""
