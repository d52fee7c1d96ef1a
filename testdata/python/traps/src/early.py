"""Loaded while pytest is still reading its settings."""
import os
from operator import (
    mul,
)

LIMIT = mul(2 + 4, len(os.pardir))
