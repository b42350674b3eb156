from clintag.cli import main

main()
