"""`python3 -m py_compile prog.py`, which is slow to load, only where it has something to say."""

import sys
import warnings

with warnings.catch_warnings(), open(sys.argv[1], "rb") as file:
    warnings.simplefilter("error")
    try:
        compile(file.read(), sys.argv[1], "exec")
        is_clean = True
    except Exception:
        is_clean = False

if not is_clean:
    import py_compile

    py_compile.main()
