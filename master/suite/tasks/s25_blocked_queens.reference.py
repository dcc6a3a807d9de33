import sys

n, _, *cells = map(int, sys.stdin.read().split())
blocked = set(zip(cells[::2], cells[1::2], strict=True))
boards = [[]]
for row in range(1, n + 1):
    boards = [
        [*queens, (row, column)]
        for queens in boards
        for column in range(1, n + 1)
        if (row, column) not in blocked
        and all(c != column and abs(c - column) != row - r for r, c in queens)
    ]
print(len(boards))
