"""`python -m courteous`."""

from courteous.cli.main import start

start()
