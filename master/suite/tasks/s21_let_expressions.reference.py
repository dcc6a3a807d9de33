import sys

numbers = map(int, sys.stdin.read().split()[1:])


def parse():
    tag = next(numbers)
    operand = next(numbers) if tag in (0, 1, 5) else None
    return tag, operand, [parse() for _ in range((0, 0, 2, 2, 2, 2, 3)[tag])]


def evaluate(node, scope):
    tag, operand, children = node
    if tag == 0:
        return operand
    if tag == 1:
        return scope.get(operand, 0)
    first = evaluate(children[0], scope)
    if tag == 5:
        return evaluate(children[1], scope | {operand: first})
    if tag == 6:
        return evaluate(children[1 if first > 0 else 2], scope)
    second = evaluate(children[1], scope)
    return {2: first + second, 3: first - second, 4: first * second}[tag]


print(evaluate(parse(), {}))
