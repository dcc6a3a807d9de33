"""The bundled experiments. The engine reads them as files and imports none of their code."""
