import sys

_, *ends = map(int, sys.stdin.read().split())
merged = []
for low, high in sorted(zip(ends[::2], ends[1::2], strict=True)):
    if merged and low <= merged[-1][1]:
        merged[-1][1] = max(merged[-1][1], high)
    else:
        merged.append([low, high])
print(len(merged))
for low, high in merged:
    print(low)
    print(high)
