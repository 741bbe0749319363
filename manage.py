#!/usr/bin/env python
"""The same program as `casemanager`, under the name that Django developers look for."""

from casemanager.cli import main

if __name__ == "__main__":
    main()
