from affectmap.cli.main import main

main()
