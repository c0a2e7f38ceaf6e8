"""Widgets that pages share: the only place in cpa that imports streamlit."""

import os

# Every click runs on a new thread, and Arrow's own allocator would keep about 50 MB for the ones that have ended.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
