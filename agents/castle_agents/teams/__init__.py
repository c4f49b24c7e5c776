"""Turns what a user gives for each seat, a name or an object, into a team that plays."""
