"""The step kinds. Each class is a kind's shape, checking, PL/pgSQL, plain words and reference text."""
