"""Gives a Python that was started with -S all that its `site` module would have.

An installed package can add code to every start of Python, which then takes longer than most
programs do. Here, packages are looked for only when an import needs one.

Python imports this file because a -W option names its warning. A launcher would instead stand
in the program's tracebacks, and use up some of its recursion limit.
"""

import site
import sys


class Hook(Warning):
    """Never raised."""


class InstalledPackages:
    @classmethod
    def find_spec(cls, name, path, target=None):
        sys.meta_path.remove(cls)
        site.main()
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path)
        return next(filter(None, specs), None)


sys.meta_path.append(InstalledPackages)
site.setquit()
site.setcopyright()
site.sethelper()
