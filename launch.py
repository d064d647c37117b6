"""Runs the command line from a checkout: `python launch.py demo`."""

from parsewave.cli.app import main

if __name__ == "__main__":
    main()
