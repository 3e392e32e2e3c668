from adwnb.cli.main import main

main()
