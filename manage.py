#!/usr/bin/env python
from config.program import main

if __name__ == "__main__":
    main()
