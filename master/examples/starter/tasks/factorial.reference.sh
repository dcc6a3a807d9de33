read -r n
product=1
while [ "$n" -gt 1 ]; do
    product=$((product * n))
    n=$((n - 1))
done
echo "$product"
