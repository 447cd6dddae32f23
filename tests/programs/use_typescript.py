"""Installs the npm packages, and runs program.ts on Node 24."""

import subprocess

install = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund"]
subprocess.run([*install, "--ignore-scripts", "--prefer-offline"], check=True)
subprocess.run(["node", "program.ts"], check=True)
