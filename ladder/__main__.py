from ladder.front.cli import main

main()
