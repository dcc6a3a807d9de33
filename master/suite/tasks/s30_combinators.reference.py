import sys

S, K, IDENTITY = 1, 2, 3
numbers = map(int, sys.stdin.read().split()[1:])
steps = 0


def parse():
    return next(numbers) or (parse(), parse())


def normal_form(term):
    """Reduce at the head until it is stuck, then reduce each argument from left to right."""
    global steps
    arguments = []  # the first argument is last
    while True:
        if isinstance(term, tuple):
            term, argument = term
            arguments.append(argument)
            continue
        if term == IDENTITY and arguments:
            term = arguments.pop()
        elif term == K and len(arguments) >= 2:
            term, _ = arguments.pop(), arguments.pop()
        elif term == S and len(arguments) >= 3:
            x, y, z = arguments.pop(), arguments.pop(), arguments.pop()
            term = ((x, z), (y, z))
        else:
            break
        steps += 1
    encoded = [0] * len(arguments) + [term]
    for argument in reversed(arguments):
        encoded += normal_form(argument)
    return encoded


result = normal_form(parse())
print(steps, *result, sep="\n")
