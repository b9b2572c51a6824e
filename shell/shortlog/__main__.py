from shortlog.cli import main

main()
