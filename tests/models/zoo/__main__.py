"""Usage: python -m zoo MODULE.RECIPE FOLDER [ARGUMENT...]"""
import importlib
import sys
from pathlib import Path

module, recipe = sys.argv[1].split(".")
folder = Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
getattr(importlib.import_module(f"zoo.{module}"), recipe)(folder, *sys.argv[3:])
