"""What a model must be told beyond a task's description: the given code, and what to write.

It joins the description as the task is loaded, so that the log holds the very words that were sent.
"""

from attrs import evolve

from ...events.task import Task, fenced, listing


def with_instructions(task: Task) -> Task:
    languages = dict(task.languages)
    base = _described(task)
    for extension, variant in task.languages.items():
        if variant is not None:
            description = _described(task.in_language(extension))
            if description != base or variant.description is not None:
                languages[extension] = evolve(variant, description=description)
    if base == task.description and not languages:
        return task
    return evolve(task, description=base, languages=languages)


def _described(task: Task) -> str:
    """A description that already says it, as that of a harvested task does, stays as it is."""
    parts: list[str] = []
    if task.prefix and task.prefix.strip() not in task.description:
        name = f" `{task.entry_point}`" if task.entry_point else ""
        parts.append(f"Complete the function{name}, and reply with the whole of it.")
        parts.append(fenced(task.prefix.strip("\n")))
    elif task.entry_point not in task.description:
        parts.append(f"Name the function `{task.entry_point}`.")
    if task.solution_files and (request := _files_wanted(task)) not in task.description:
        parts.append(request)
    if not parts:
        return task.description
    return "\n\n".join(part.rstrip() for part in (task.description, *parts) if part.strip())


def _files_wanted(task: Task) -> str:
    names = ", ".join(f"`{name}`" for name in task.solution_files)
    request = (
        f"Write {names}. For each file, put its name on a line of its own, and then its whole "
        "text in a fenced block."
    )
    if stubs := {name: task.files[name] for name in task.solution_files if name in task.files}:
        request += f" Start from this:\n\n{listing(stubs)}"
    return request.rstrip()
