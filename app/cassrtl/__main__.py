from cassrtl.cli import main

main()
