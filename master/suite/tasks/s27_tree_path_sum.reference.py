import sys

numbers = map(int, sys.stdin.read().split()[1:])


def read_tree():
    """The sums of all paths down from the next subtree's root, and its best path of any kind."""
    value, children = next(numbers), next(numbers)
    downward, best = [value], value
    for _ in range(children):
        below, best_below = read_tree()
        best = max(best, best_below, max(downward) + max(below))
        downward += [value + total for total in below]
    return downward, best


print(read_tree()[1])
