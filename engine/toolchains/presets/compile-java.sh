# Compiles a Java file whatever its classes are called, and writes the main one to `main-class`.
set -e

# javac wants a public class in a file of its name. The outermost is the least indented.
kinds='(final +|abstract +|sealed +)*(class|record|enum|interface)'
public=$(grep -E "^[^\"/*]*public +$kinds " "$1" |
    awk '{ match($0, /^[ \t]*/); if (NR == 1 || RLENGTH < least) { least = RLENGTH; line = $0 } }
         END { print line }' |
    grep -oE "public +$kinds +[[:alnum:]_\$]+" | awk 'NR == 1 { print $NF }')
source=${public:-Main}.java
[ "$1" = "$source" ] || cp "$1" "$source"
javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Xms64m -J-Xmx2g \
    -encoding UTF-8 -proc:none -d classes "$source"

# A class file holds the name and the signature of each of its methods. The public class goes first.
cd classes
for class in $(find . -name "${public:-Main}.class") $(find . -name '*.class' | sort); do
    if grep -qF "$(printf '\004main')" "$class" && grep -qF '([Ljava/lang/String;)V' "$class"; then
        main=$(echo "${class%.class}" | cut -c 3- | tr / .)
        break
    fi
done
echo "${main:-${public:-Main}}" >../main-class
