"""The app's event loop."""

from typing import Any

import uvloop


class EventLoop(uvloop.Loop):
    def set_task_factory(self, factory: Any) -> None:
        """Decline Textual's eager tasks.

        On Python 3.13.0, uvloop passes that factory an argument that it does not accept.
        """
