import sys


def verdict(tokens):
    stack = []
    for position, token in enumerate(tokens, 1):
        if token > 0:
            stack.append(token)
        elif not stack or stack.pop() != -token:
            return position
    return -len(stack)


_, *tokens = map(int, sys.stdin.read().split())
print(verdict(tokens))
