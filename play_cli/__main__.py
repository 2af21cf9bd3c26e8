from play_cli.main import program

program()
