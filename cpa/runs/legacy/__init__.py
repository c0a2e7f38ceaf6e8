"""All that is known of older formats. Other code sees today's format, and asks here for the rest.

| format | what the next one changed |
|---|---|
| 1 | A spec names its `predictor`, and `sampling`, `loss` and `leaked_args` are among its `options`. |
| 2 | A job names its environment, a spec its predictor's `version`, and an edge runs from `source` to `target`. |
| | A run records the games that it saw. |
| 3 | A shipped model's version is the model's own, whichever of its runs a change affected. |
| | A job keeps its users' source and its libraries' versions. |

Stored files are never rewritten: they are migrated as they are read.
"""
