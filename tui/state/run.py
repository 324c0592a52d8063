"""A simulation, and the samples taken of it on the way."""

from collections.abc import Callable

from gmp_tui.analysis.lanes import Recording
from gmp_tui.analysis.recorder import Recorder
from gmp_tui.model.frame import Frame
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.timeline import Window
from gmp_tui.simulation.simulation import Simulation


class Run:
    def __init__(self, scenario: Scenario) -> None:
        self.simulation = Simulation(scenario)
        self.recorder = Recorder()
        self._frame: Frame | None = None

    @property
    def frame(self) -> Frame:
        """The current step. Each one that is looked at is also sampled."""
        if self._frame is None or self._frame.step != self.simulation.position:
            self._frame = self.simulation.frame()
            self.recorder.add(self._frame)
        return self._frame

    def recording(self) -> Recording:
        frame, rows = self.frame, self.simulation.records()
        return Recording(frame, rows, len(rows) == self.simulation.log_length, self.recorder)

    def forget_after(self, step: int) -> None:
        """The future from there on has been replaced."""
        self.recorder.forget_after(step)
        self._frame = None

    def survey(self, window: Window, until_ns: int, interrupted: Callable[[], bool]) -> bool:
        """Replay to each column that has no sample, take one, and come back. True if any had none.

        A long jump leaves such columns, and so does zooming into the distant past.
        """
        gaps = self.recorder.gaps(window, until_ns)
        simulation, home = self.simulation, self.frame.step
        for time_ns in gaps:
            if interrupted():
                break
            simulation.seek_time(time_ns, cancelled=interrupted)
            if not interrupted():
                self.recorder.add(simulation.frame(), since_ns=time_ns)
        simulation.seek(home)
        return bool(gaps)
