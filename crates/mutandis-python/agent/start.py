"""Starts one of the agent's commands: ``python start.py COMMAND ARGUMENT...``."""

import os
import sys

from mutandis_agent import main

# From here on, imports work as they do under ``python -m pytest``.
sys.path[0] = os.getcwd()
main.main(sys.argv[1], sys.argv[2:])
