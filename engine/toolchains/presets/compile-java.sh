# Compiles a Java file whatever its classes are called, and writes the main one to `main-class`.
program=$1

compile_as() {
    mkdir -p source && cp "$program" "source/$1.java"
    (cd source && javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData \
        -J-Xms64m -J-Xmx2g -encoding UTF-8 -proc:none -cp .. -d ../classes "$1.java" 2>&1)
}

# javac wants a public class in a file of its name. If the guess is wrong, it says which.
public=$(sed -nE 's/^public (final |abstract )?class (\w+).*/\2/p' "$program" | head -n 1)
public=${public:-Main}
words=$(compile_as "$public")
status=$?
wanted=$(printf '%s\n' "$words" | sed -nE 's/.* in a file named ([^./]+)\.java$/\1/p' | head -n 1)
if [ -n "$wanted" ]; then
    public=$wanted
    words=$(compile_as "$public")
    status=$?
fi
[ -z "$words" ] || printf '%s\n' "$words" >&2
[ "$status" = 0 ] || exit "$status"

# A class file holds the name and the signature of each method that it has or calls. Only javap
# tells which, and it is slow, so it is asked only given a choice. The public class goes first.
mkdir -p classes && cd classes
choices=
others=$(find . -name '*.class' ! -name "$public.class" | sort)
for class in $(find . -name "$public.class") $others; do
    if grep -qF "$(printf '\004main')" "$class" && grep -qF '([Ljava/lang/String;)V' "$class"; then
        choices="$choices $class"
    fi
done
set -- $choices
while [ $# -gt 1 ]; do
    javap -J-XX:+UseSerialGC -J-XX:-UsePerfData -J-Xms64m -J-Xmx2g "$1" |
        grep -q 'void main(java.lang.String' && break
    shift
done
main=${1:-./$public}
echo "${main%.class}" | cut -c 3- | tr / . >../main-class
