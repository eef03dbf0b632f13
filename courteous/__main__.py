"""`python -m courteous`."""

from courteous.cli.main import main

main()
