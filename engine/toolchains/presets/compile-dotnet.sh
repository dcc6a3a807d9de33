# Compiles a C# file as `dotnet build` would in a new console project, less the seconds of MSBuild.
root=$(dirname "$(readlink -f "$(command -v dotnet)")")
newest() { printf '%s\n' "$@" | sort -V | tail -n 1; }

libraries=$(newest "$root"/packs/Microsoft.NETCore.App.Ref/*/ref/net*)
printf -- '-r:"%s"\n' "$libraries"/*.dll >references.rsp
printf 'global using System%s;\n' "" .Collections.Generic .IO .Linq .Threading .Threading.Tasks \
    >usings.cs
printf '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "%s.0"}}}' \
    "${libraries##*/net}" >prog.runtimeconfig.json
exec dotnet "$(newest "$root"/sdk/*/Roslyn/bincore/csc.dll)" -nologo -optimize -deterministic \
    -unsafe -nullable:annotations @references.rsp -out:prog.dll usings.cs "$1"
