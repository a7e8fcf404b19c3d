"""Run the command line as `python -m limbwise`."""

from limbwise.app.cli.main import main

main()
