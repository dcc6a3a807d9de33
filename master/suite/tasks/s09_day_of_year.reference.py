import datetime
import sys

year, month, day = map(int, sys.stdin.read().split())
try:
    print(datetime.date(year, month, day).timetuple().tm_yday)
except ValueError:
    print(-1)
