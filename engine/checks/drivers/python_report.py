"""Not imported: python_runner.py is given this text, and compiles it only if a test fails."""

import sys

FRAMES_SHOWN = 12


def report(error: BaseException, sources: "dict[str, str]", runner: object) -> None:
    """A traceback of the program and the tests alone. `runner` is the globals to leave out."""
    frames: list[str] = []
    trace = error.__traceback__
    while trace:
        code, number = trace.tb_frame.f_code, trace.tb_lineno
        if code.co_filename in sources and trace.tb_frame.f_globals is not runner:
            line = "".join(sources[code.co_filename].split("\n")[number - 1 : number]).strip()
            frames.append(f'  File "{code.co_filename}", line {number}, in {code.co_name}\n')
            frames[-1] += f"    {line}\n"
        trace = trace.tb_next
    if frames:
        sys.stderr.writelines(["Traceback (most recent call last):\n", *frames[-FRAMES_SHOWN:]])
    sys.__excepthook__(type(error), error.with_traceback(None), None)
