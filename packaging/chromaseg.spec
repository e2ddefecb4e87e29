# PyInstaller runs this for freeze.py. The recipe is a module, so that ruff and mypy check it.
from recipe import assemble

assemble()
