"""All that is known of older formats. Other code sees today's format, and asks here for the rest.

| format | what the next one changed |
|---|---|
| 1 | A spec names its `predictor`, and `sampling`, `loss` and `leaked_args` are among its `options`. |
| 2 | A job names its environment, a spec its predictor's `version`, and an edge runs from `source` to `target`. |
| | A run records the games that it saw and the files that it read. |

Stored files are never rewritten: they are migrated as they are read.
"""
