import sys


def shape(keys):
    """The height and the preorder of the tree that these keys build."""
    if not keys:
        return 0, []
    left_height, left = shape([key for key in keys if key < keys[0]])
    right_height, right = shape([key for key in keys if key > keys[0]])
    return 1 + max(left_height, right_height), [keys[0], *left, *right]


_, *keys = map(int, sys.stdin.read().split())
height, preorder = shape(keys)
print(height, *preorder, sep="\n")
