"""What the tests of the rules and the envs share."""
