"""Value decomposition: VDN and QMIX for a team, and PQN for one policy."""
