from chemwidgets.cli.main import main

main()
