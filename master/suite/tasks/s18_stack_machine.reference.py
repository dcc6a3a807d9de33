import sys

numbers = map(int, sys.stdin.read().split())
stack = []
for _ in range(next(numbers)):
    match next(numbers), stack:
        case 0, _:
            stack = [next(numbers), *stack]
        case 1, [b, a, *rest]:
            stack = [a + b, *rest]
        case 2, [b, a, *rest]:
            stack = [a - b, *rest]
        case 3, [b, a, *rest]:
            stack = [a * b, *rest]
        case 4, [b, *rest]:
            stack = [b, b, *rest]
        case 5, [b, a, *rest]:
            stack = [a, b, *rest]
print(len(stack))
for value in stack:
    print(value)
