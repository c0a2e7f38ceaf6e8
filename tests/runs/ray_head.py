"""`ray start` for the tests, without Ray's API server.

Even with the dashboard and usage statistics off, that server asks cloud metadata addresses where it is running.
"""

from ray._private.node import Node
from ray.scripts.scripts import main

if __name__ == "__main__":
    assert callable(Node.start_api_server), "Ray has changed: find out again how to keep it on loopback"
    Node.start_api_server = lambda *args, **options: None
    main()
