"""The workspace, and reading text, archives and video, and fetching files."""
