from gistline.cli import main

main()
