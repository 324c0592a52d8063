from gmp_tui import Simulation
from gmp_tui.scenario import compile as compiler
from gmp_tui.scenario.load import loads

EARLY_RETURNS = """
[func]
main = 'repeat 60 { go worker }; join'
worker = '''
measure whole {
  measure first { cpu 1us; chance 20% { return }; cpu 2us; chance 20% { return } }
  repeat 3 { measure second { cpu 4us; chance 20% { return } }; chance 20% { return } }
  chance 50% { return }
  cpu 8us
}
'''
"""


def test_returns_from_deep_blocks_do_not_multiply_the_code():
    returns, depth = 10_000, 62
    body = "measure a { " * depth + "repeat 1 { return }\n" * returns + "}" * depth
    program = compiler.compile_scenario(loads(f"func.main = '''{body}'''"))
    assert len(program.code) < compiler.LARGE_PROGRAM + 5 * returns


def test_returns_that_share_their_cleanups_end_the_same_spans(monkeypatch):
    plain = Simulation(loads(EARLY_RETURNS)).run()
    monkeypatch.setattr(compiler, "LARGE_PROGRAM", 0)
    shared = Simulation(loads(EARLY_RETURNS)).run()
    assert len(shared.program.code) < len(plain.program.code)
    assert (shared.spans(), shared.now_ns) == (plain.spans(), plain.now_ns)
    assert shared.spans()["whole"].count == 60
