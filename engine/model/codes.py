"""The states, reasons and rules that the kernel stores as numbers."""

from enum import IntEnum, auto


class GStatus(IntEnum):
    """Go's own values."""

    IDLE = 0
    RUNNABLE = 1
    RUNNING = 2
    SYSCALL = 3
    WAITING = 4
    DEAD = 6


class PStatus(IntEnum):
    """Go's own values. A P in a syscall is RUNNING, as in 1.26."""

    IDLE = 0
    RUNNING = 1
    GCSTOP = 3
    DEAD = 4


class Task(IntEnum):
    """What an M does when its thread next gets to act. It stands in for the M's own stack."""

    EXITED = 0
    RUN = auto()  # its goroutine's next statement
    SCHEDULE = auto()
    WAKE = auto()  # return from stopm, with a P
    LOCKED_WAKE = auto()  # return from stoplockedm, with a P
    GRAB_RUNNEXT = auto()  # return from the short sleep before stealing a runnext
    GIVE_UP = auto()  # the end of findRunnable, after a fruitless search
    POLL_RETURN = auto()
    SYSCALL_RETURN = auto()
    SYSMON = auto()
    SYSMON_WAKE = auto()  # return from deep sleep
    POLL_FOR_ALL = auto()  # what-if: the netpoller's own thread
    TEMPLATE = auto()  # the thread that LockOSThread starts; it only sleeps
    NEIGHBOUR = auto()  # no M at all, but a thread of another process


class ThreadState(IntEnum):
    ASLEEP = 0
    QUEUED = auto()
    ON_CORE = auto()


class Wait(IntEnum):
    """Why a G is parked."""

    NONE = 0
    CHAN_RECEIVE = auto()
    CHAN_SEND = auto()
    SELECT = auto()
    SLEEP = auto()
    TICKER = auto()
    IO = auto()
    JOIN = auto()
    MUTEX = auto()
    RW_READ = auto()
    RW_WRITE = auto()
    SEMAPHORE = auto()
    GC_ASSIST = auto()
    GC_CYCLE = auto()
    GC_WORKER_START = auto()
    GC_WORKER_IDLE = auto()
    FORCE_GC_IDLE = auto()
    SWEEP_IDLE = auto()
    SCAVENGE_IDLE = auto()
    UPDATER_IDLE = auto()
    TIMER_IDLE = auto()


LOCK_WAITS = (Wait.MUTEX, Wait.RW_READ, Wait.RW_WRITE)


class GcPhase(IntEnum):
    OFF = 0
    STARTING = auto()
    MARKING = auto()
    FINISHING = auto()


class WorkerMode(IntEnum):
    NONE = 0
    DEDICATED = auto()
    FRACTIONAL = auto()
    IDLE = auto()


class StopReason(IntEnum):
    STATEMENT = 0
    SWEEP_TERMINATION = auto()
    MARK_TERMINATION = auto()
    GOMAXPROCS = auto()


class Ending(IntEnum):
    """How a run ended."""

    NONE = 0
    MAIN_RETURNED = auto()
    TIME_UP = auto()
    DEADLOCK = auto()
    SEND_ON_CLOSED = auto()
    CLOSE_OF_CLOSED = auto()
    UNLOCK_OF_UNLOCKED = auto()
    RUNLOCK_OF_UNLOCKED = auto()
    THREAD_EXHAUSTION = auto()
    STACK_OVERFLOW = auto()
    # Limits of the simulator, not of Go.
    TOO_MANY_GOROUTINES = auto()
    TOO_MUCH_OUTPUT = auto()
    TOO_LONG_A_BACKLOG = auto()


class Halt(IntEnum):
    """Why the event loop handed control back."""

    NONE = 0
    PAUSED = auto()
    NEEDS_ROOM = auto()
    AT_BARRIER = auto()


class Gauge(IntEnum):
    """What a conditional breakpoint can test."""

    NONE = 0
    GLOBAL_QUEUE = auto()
    LOCAL_QUEUE = auto()  # the longest, with its runnext
    RUNNABLE = auto()
    GOROUTINES = auto()
    THREADS = auto()
    SYSCALLS = auto()
    IDLE_PS = auto()
    SPINNING = auto()
    HEAP = auto()
    STEALS = auto()
    GC_CYCLES = auto()
    TIME = auto()


class Comparison(IntEnum):
    """A set of bits: the orderings that satisfy it."""

    LESS = 1
    EQUAL = 2
    AT_MOST = 3
    GREATER = 4
    UNEQUAL = 5
    AT_LEAST = 6


COMPARISONS = {
    "<": Comparison.LESS,
    "==": Comparison.EQUAL,
    "<=": Comparison.AT_MOST,
    ">": Comparison.GREATER,
    "!=": Comparison.UNEQUAL,
    ">=": Comparison.AT_LEAST,
}


class Rule(IntEnum):
    """The rule behind a logged decision. The comments name its numbers a, b and c."""

    START = 0  # gomaxprocs
    END = auto()  # Ending
    QUIET = auto()  # events since the last step
    INJECT = auto()  # goroutines, which injection, whether it goes first

    GO = auto()  # parent's goid, goid pushed out of runnext, whether a dead G was reused
    EXIT = auto()
    READY = auto()  # Wait, waker's goid (0 for a timer), goid pushed out of runnext
    TIMER = auto()  # how late it is, the P that owned it
    OVERFLOW = auto()  # Gs moved, global queue length
    COMPUTE = auto()  # duration, whether the loop has no calls, whether it resumes
    PRINT = auto()  # text, $i, $depth

    RUN_NEXT = auto()  # time waited, time used of the shared slice
    RUN_LOCAL = auto()  # time waited, Gs left
    RUN_FAIR = auto()  # time waited, schedtick, the interval
    RUN_GLOBAL = auto()  # time waited, Gs taken, length before
    RUN_POLLED = auto()  # time waited, Gs found, how long its data was ready
    RUN_STOLEN = auto()  # time waited, victim, Gs taken
    RUN_TIMER = auto()  # time waited, the P that owned the timer
    RUN_WORKER = auto()  # time waited, WorkerMode
    RUN_LOCKED = auto()  # time waited

    STEAL = auto()  # victim, Gs taken, Gs it had
    STEAL_REMOTE = auto()  # the same, from another node
    STEAL_WAIT = auto()  # victim, goid in its runnext
    SPIN = auto()  # spinning Ms, busy Ps
    SPIN_AGAIN = auto()
    P_IDLE = auto()  # whether it searched, spinning Ms, busy Ps
    M_PARK = auto()  # idle Ms
    M_WAKE = auto()  # whether it spins, idle Ps left
    M_CREATE = auto()  # whether it spins, threads
    M_EXIT = auto()  # threads

    # The first number of every rule that parks is the Wait.
    BLOCK_CHAN = auto()  # channel, items buffered
    BLOCK_SELECT = auto()  # cases, timeout
    BLOCK_SLEEP = auto()  # duration
    BLOCK_NET = auto()  # duration, or 0 for an accept loop
    BLOCK_JOIN = auto()  # children left
    BLOCK_LOCK = auto()  # lock, holder's goid or, for a writer behind readers, their number
    BLOCK_RUNTIME = auto()

    CHAN_SEND = auto()  # channel, items buffered
    CHAN_RECEIVE = auto()  # channel, items buffered, whether it was closed and empty
    CHAN_CLOSE = auto()  # channel, Gs woken
    SELECT_FALLS = auto()  # whether by a timeout that had passed
    NO_WAIT = auto()  # Wait that was not needed
    LOCK = auto()  # lock, whether for reading, Gs overtaken
    UNLOCK = auto()  # lock, whether for reading
    LOCK_SPIN = auto()  # lock, spins so far, holder's goid
    LOCK_STARVING = auto()  # lock, time waited
    LOCK_HANDOFF = auto()  # lock, new owner's goid

    YIELD = auto()  # global queue length
    PREEMPT_REQUEST = auto()  # time seen on one tick, whether it can take effect
    PREEMPT = auto()  # time used, global queue length, whether a pause or handshake asked
    PREEMPT_FOR_STOP = auto()

    SYSCALL = auto()  # duration, Op, Gs queued on its P
    RAW_SYSCALL = auto()  # duration
    SYSCALL_KEPT_P = auto()  # time in the call
    SYSCALL_OLD_P = auto()  # time in the call, M that held it
    SYSCALL_IDLE_P = auto()  # time in the call
    SYSCALL_NO_P = auto()  # time in the call, global queue length
    RETAKE = auto()  # time in the call, Gs queued, idle Ps and spinning Ms
    RELEASE_P = auto()  # a P leaves a syscall without sysmon
    HANDOFF = auto()  # Gs in its queue, Gs in the global queue, whether the M spins
    HANDOFF_IDLE = auto()
    SYSMON_SLEEP = auto()  # duration
    SYSMON_POLL = auto()  # Gs found, time since the last poll
    SYSMON_PROCS = auto()  # the new default GOMAXPROCS

    POLL_BLOCK = auto()  # timeout or -1, time to the next timer, Gs waiting
    POLL_BREAK = auto()  # time to the new deadline
    POLL_WAKE = auto()  # Gs found, whether it got a P
    POLL_READY = auto()  # how long its data was ready
    ACCEPT = auto()  # time in the backlog, arrivals left
    DROP = auto()  # load, its backlog

    LOCK_THREAD = auto()  # nesting depth
    LOCKED_SLEEP = auto()
    LOCKED_PASS = auto()  # the locked M

    STOPPING = auto()  # StopReason, Ps still running
    P_STOP = auto()  # Ps still running
    STOPPED = auto()  # StopReason, time to stop
    RESTART = auto()  # StopReason, length of the pause
    HANDSHAKE = auto()  # Ps still to answer
    GOMAXPROCS = auto()  # old, new

    ALLOC = auto()  # bytes, whether they stay live, heap
    RELEASE = auto()  # bytes, live heap
    TOUCH = auto()  # bytes, home node, distance
    STACK = auto()  # bytes needed, old size, new size
    STACK_SHRINK = auto()  # stacks, bytes freed
    GC_TRIGGER = auto()  # heap, trigger or 0 if forced, goal
    GC_MARK = auto()  # dedicated workers, fractional share in thousandths, scan work
    GC_ASSIST = auto()  # scan work, debt in bytes
    GC_ASSIST_DONE = auto()  # time spent
    GC_DRAIN_QUEUE = auto()  # Gs moved
    GC_END = auto()  # heap marked, next goal, time marking
    GC_RELEASE = auto()  # Wait
    GC_FORCE = auto()  # time since the last cycle
    GC_LIMITER = auto()  # whether it is on

    OS_WAIT = auto()  # threads in that queue, whether the quota is used up
    OS_PREEMPT = auto()  # time on the core, M that takes it or -1 for a neighbour
    OS_RESUME = auto()  # time waited
    OS_MIGRATE = auto()  # old core, distance
    THROTTLE = auto()  # quota, time to the next period, threads stopped
    UNTHROTTLE = auto()  # time throttled


PICKS = tuple(rule for rule in Rule if Rule.RUN_NEXT <= rule <= Rule.RUN_LOCKED)  # of a G to run
