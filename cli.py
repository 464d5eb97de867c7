"""Runs the `kbidir` command from a checkout: `python cli.py --help`."""

from kbidir.commands import main

if __name__ == "__main__":
    main()
