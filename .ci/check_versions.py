#!/usr/bin/env python3
"""Checks that no locked crate needs a newer Rust than the README states."""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments, "--locked"], cwd=ROOT, check=True, capture_output=True, text=True).stdout


def minor(version: str) -> int:
    return int(version.split(".")[1])


stated = re.search(r"Rust (\S+) or later, and (\S+) with the feature `([\w-]+)`", (ROOT / "README.md").read_text())
if not stated:
    sys.exit("the README states no version of Rust")
least, newer, exception = stated.groups()

packages = json.loads(cargo("metadata", "--format-version=1"))["packages"]
features = next(package["features"] for package in packages if package["name"] == "cotangent")
others = ",".join(name for name in features if name != exception)
tree = cargo("tree", "-p", "cotangent", "--features", others, "--edges=normal,build", "--prefix=none")
without_exception = {tuple(line.split()[:2]) for line in tree.splitlines()}

faults = []
for package in packages:
    limit = least if (package["name"], "v" + package["version"]) in without_exception else newer
    if minor(package["rust_version"] or limit) > minor(limit):
        faults.append(f"{package['name']} {package['version']} needs Rust {package['rust_version']}, not {limit}")
sys.exit("\n".join(faults) or None)
