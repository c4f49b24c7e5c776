"""The built-in policies, and the loading and seating of any policy. Start at `castle_agents.load`."""
