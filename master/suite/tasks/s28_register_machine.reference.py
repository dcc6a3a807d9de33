import sys

limit, n, *rest = map(int, sys.stdin.read().split())
program = [rest[3 * i : 3 * i + 3] for i in range(n)]
registers = [0] * 4
counter = steps = 0
while counter < n and steps < limit:
    op, a, b = program[counter]
    counter += 1
    steps += 1
    if op == 0:
        registers[a] = b
    elif op == 1:
        registers[a] += registers[b]
    elif op == 2:
        registers[a] -= registers[b]
    elif op == 3:
        registers[a] *= registers[b]
    elif (op == 4 and registers[a] == 0) or (op == 5 and registers[a] > 0):
        counter = b
print(steps, *registers, sep="\n")
