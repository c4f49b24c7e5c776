from castle_agents.cli import main

main()
