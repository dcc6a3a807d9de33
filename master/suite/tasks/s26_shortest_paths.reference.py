import heapq
import sys

n, m, *rest = map(int, sys.stdin.read().split())
edges = [rest[3 * i : 3 * i + 3] for i in range(m)]
distance = {}
queue = [(0, 1)]
while queue:
    cost, node = heapq.heappop(queue)
    if node not in distance:
        distance[node] = cost
        for source, target, weight in edges:
            if source == node:
                heapq.heappush(queue, (cost + weight, target))
for node in range(1, n + 1):
    print(distance.get(node, -1))
